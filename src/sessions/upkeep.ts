import { busPath } from "../bus/layout.ts";
import type { Sweep } from "../bus/upkeep/sweep.ts";
import type { Upkeep } from "../bus/upkeep/upkeep.ts";
import { readObject } from "../disk/read.ts";
import { cleanVouchers } from "./person-vouchers.ts";
import { isLive } from "./presence.ts";
import { seatOfSession, withSeats } from "./seats/seats.ts";

/** Forgets the names of old host sessions. One that is resumed afterwards is named like a new one. */
function cleanSessions(sweep: Sweep): number {
  const { bus } = sweep;
  return sweep.each(sweep.list(busPath(bus, "sessions")), (file) => {
    const path = busPath(bus, "sessions", file);
    const isSpent = (): boolean => {
      const at = readObject(path)?.at;
      const seat = seatOfSession(bus, file.replace(/\.json$/, ""));
      return !(typeof at === "number" && at >= sweep.before) && !(seat && isLive(bus, seat));
    };
    if (!isSpent()) return 0;
    if (sweep.dryRun) return 1;
    // A session that is starting writes this file before its seat, under this lock.
    return withSeats(bus, () => {
      if (!isSpent()) return 0;
      sweep.remove(path);
      return 1;
    });
  });
}

export const sessionUpkeep: Upkeep = {
  cleaners: {
    sessions: { noun: "ended session", clean: cleanSessions },
    vouchers: { noun: "voucher", clean: cleanVouchers },
  },
};
