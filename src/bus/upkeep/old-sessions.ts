import { readObject } from "../../disk/read.ts";
import { busPath } from "../layout.ts";
import { isLive } from "../presence.ts";
import { seatOfSession } from "../seats.ts";
import type { Sweep } from "./sweep.ts";

/** Forgets the names of old host sessions. One that is resumed afterwards is named like a new one. */
export function cleanSessions(sweep: Sweep): number {
  const { bus } = sweep;
  return sweep.each(sweep.list(busPath(bus, "sessions")), (file) => {
    const path = busPath(bus, "sessions", file);
    const at = readObject(path)?.at;
    const seat = seatOfSession(bus, file.replace(/\.json$/, ""));
    if ((typeof at === "number" && at >= sweep.before) || (seat && isLive(bus, seat))) return 0;
    sweep.remove(path);
    return 1;
  });
}
