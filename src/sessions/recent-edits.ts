// Models seldom hold a file, so the hook before each edit notes it, and a session that meets another's edit is told.

import * as v from "valibot";
import { type Bus, busPath, folderOnBus } from "../bus/layout.ts";
import { isAddress } from "../bus/participants/names.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readObject } from "../disk/read.ts";
import { exists } from "../system/files.ts";
import { writeTarget } from "../system/paths.ts";
import { isLive } from "./presence.ts";
import { refreshSeat, type Seat, updateSeat } from "./seats/seats.ts";

const RECENT_MS = 10 * 60_000;
const MOST = { kept: 500, untold: 5 };

const EditSchema = v.object({
  /** A real path, so that two worktrees' copies of a file are two files. */
  path: v.string(),
  seat: v.string(),
  name: v.pipe(v.string(), v.check(isAddress)),
  at: v.number(),
  /** The seats whose edits of this file this one has been told of. */
  knows: v.array(v.string()),
});

type Edit = v.InferOutput<typeof EditSchema>;

const editsPath = (bus: Bus): string => busPath(bus, "edits.json");

/** Notes that the session is about to write these absolute paths. The next hook that can speak tells of any overlap. */
export function noteEdits(bus: Bus, seat: Seat, absolute: readonly string[]): void {
  const paths = new Set(absolute.slice(0, MOST.kept).map((path) => folderOnBus(bus, writeTarget(path) ?? path)));
  updateSeat(bus, seat, ({ id, name, overlaps = [] }) => {
    const at = Date.now();
    const edits = readEdits(bus).filter((edit) => Math.abs(at - edit.at) < RECENT_MS);
    const met: NonNullable<Seat["overlaps"]> = [];
    const own = [...paths].map((path): Edit => {
      const ofFile = edits.filter((edit) => edit.path === path);
      const knows = ofFile.find((edit) => edit.seat === id)?.knows ?? [];
      const unknown = ofFile.filter((edit) => edit.seat !== id && !knows.includes(edit.seat));
      const editors = unknown.flatMap((edit) => liveEditor(bus, edit) ?? []);
      met.push(...editors.map((editor) => ({ path, name: editor.name })));
      return { path, seat: id, name, at, knows: [...knows, ...editors.map((editor) => editor.id)] };
    });
    const rest = edits.filter((edit) => edit.seat !== id || !paths.has(edit.path));
    replaceUnflushed(
      bus.disk,
      editsPath(bus),
      `${JSON.stringify({ v: 1, edits: [...rest, ...own].slice(-MOST.kept) })}\n`,
    );
    return met.length > 0 ? { overlaps: [...overlaps, ...met].slice(0, MOST.untold) } : {};
  });
}

/** They are only hints, so what is damaged is dropped. */
function readEdits(bus: Bus): Edit[] {
  const edits = exists(editsPath(bus)) ? readObject(editsPath(bus))?.edits : undefined;
  return Array.isArray(edits) ? edits.filter((edit) => v.is(EditSchema, edit)) : [];
}

function liveEditor(bus: Bus, { seat: id, name }: Edit): Seat | undefined {
  const seat = refreshSeat(bus, { id, name });
  return seat && isLive(bus, seat) ? seat : undefined;
}
