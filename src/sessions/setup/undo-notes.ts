// What undoing a setup must know, and the files themselves do not tell. It is kept with the user's state, not on a bus.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { readEditedFile } from "../../bus/edited-file.ts";
import { newToken, openDisk, removeFile } from "../../disk/disk.ts";
import { replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";
import { exists } from "../../system/files.ts";
import { stateFolder } from "../../system/user-folders.ts";

const EntrySchema = v.object({
  /** For a file that serves many projects: the folders in which setup asked for it. */
  folders: v.optional(v.array(v.string())),
  /** Its text before setup, when it was there and held no value. */
  blank: v.optional(v.string()),
});
const LedgerSchema = v.object({ files: v.record(v.string(), EntrySchema) });

export type Entry = v.InferOutput<typeof EntrySchema>;

const ledgerPath = (): string => join(stateFolder(), "setup.json");

function readLedger(): Record<string, Entry> {
  return unlessDamaged(() => readEditedFile(ledgerPath(), LedgerSchema))?.files ?? {};
}

export function entryOf(path: string): Entry {
  const { folders = [], blank } = (exists(path) && readLedger()[path]) || {};
  return { folders: folders.filter(exists), blank };
}

export function setEntry(path: string, { folders = [], blank }: Entry): void {
  const before = readLedger();
  const entry = folders.length > 0 ? { folders, blank } : blank === undefined ? undefined : { blank };
  const files = { ...before, [path]: entry };
  if (formatJson(files) === formatJson(before)) return;
  const ledger = ledgerPath();
  if (!Object.values(files).some(Boolean)) return void removeFile(ledger);
  mkdirSync(dirname(dirname(ledger)), { recursive: true });
  replace(
    openDisk(dirname(ledger), { mode: 0o700 }),
    ledger,
    formatJson({ v: 1, files }),
    `${ledger}.${newToken()}.tmp`,
  );
}
