// What undoing a setup must know, and the files themselves do not tell. It is kept in the private store, not on a bus.

import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { readEditedFile } from "../../bus/edited-file.ts";
import { newToken, openDisk, removeFile } from "../../disk/disk.ts";
import { replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { sha256 } from "../../hash.ts";
import { exists } from "../../system/files.ts";
import { stateFolder } from "../../system/user-folders.ts";

const NoteSchema = v.object({
  /** For a file that serves many projects: the folders in which setup asked for it. */
  folders: v.optional(v.array(v.string())),
  /** Its text before setup, when it was there and had no value. */
  blank: v.optional(v.string()),
  /** The keys of the tables and lists that were empty before setup, and so stay after it. */
  empty: v.optional(v.array(v.array(v.string()))),
  /** The user's own line in git's `info/exclude` hid it before setup, and so stays after it. */
  wasExcluded: v.optional(v.boolean()),
  /** Where taking our settings out leaves a text with this hash, `text` in place of `from`…`to` gives the original. */
  repair: v.optional(v.object({ hash: v.string(), from: v.number(), to: v.number(), text: v.string() })),
});
const NotesSchema = v.object({ files: v.record(v.string(), NoteSchema) });

export type UndoNote = v.InferOutput<typeof NoteSchema>;

const notesPath = (): string => join(stateFolder(), "setup.json");

function readNotes(): Record<string, UndoNote> {
  return unlessDamaged(() => readEditedFile(notesPath(), NotesSchema))?.files ?? {};
}

export function undoNoteFor(path: string): UndoNote & { folders: string[] } {
  const note = (exists(path) && readNotes()[path]) || {};
  return { ...note, folders: note.folders ?? [] };
}

export function foldersInUndoNotes(): string[] {
  return Object.values(readNotes()).flatMap(({ folders = [] }) => folders);
}

export function saveUndoNote(path: string, { folders = [], empty = [], blank, wasExcluded, repair }: UndoNote): void {
  const before = readNotes();
  const note = {
    folders: folders.length > 0 ? folders : undefined,
    empty: empty.length > 0 ? empty : undefined,
    blank,
    wasExcluded: wasExcluded || undefined,
    repair,
  };
  const files = { ...before, [path]: Object.values(note).some((field) => field !== undefined) ? note : undefined };
  if (formatJson(files) === formatJson(before)) return;
  const file = notesPath();
  if (!Object.values(files).some(Boolean)) return void removeFile(file);
  mkdirSync(dirname(dirname(file)), { recursive: true });
  replace(openDisk(dirname(file), { mode: 0o700 }), file, formatJson({ v: 1, files }), `${file}.${newToken()}.tmp`);
}

/** The note with which `restore` turns `stripped`, the file without our settings, into `original`. Undefined is no file. */
export function noteToRestore(stripped: string | undefined, original: string | undefined): UndoNote {
  if (original === undefined || stripped === original) return {};
  if (stripped === undefined) return { blank: original };
  // Only the part that differs is kept, since the rest may contain secrets.
  const shorter = Math.min(stripped.length, original.length);
  let [from, tail] = [0, 0];
  while (from < shorter && stripped[from] === original[from]) from++;
  while (from + tail < shorter && stripped.at(-1 - tail) === original.at(-1 - tail)) tail++;
  const text = original.slice(from, original.length - tail);
  return { repair: { hash: sha256(stripped), from, to: stripped.length - tail, text } };
}

export function restore(stripped: string | undefined, { blank, repair }: UndoNote): string | undefined {
  if (stripped === undefined) return blank;
  if (repair?.hash !== sha256(stripped)) return stripped;
  return stripped.slice(0, repair.from) + repair.text + stripped.slice(repair.to);
}
