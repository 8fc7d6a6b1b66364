import { accessSync, constants, lstatSync, mkdirSync, readFileSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Format, Table } from "../../config/formats/format.ts";
import { json } from "../../config/formats/json.ts";
import { toml } from "../../config/formats/toml.ts";
import { yaml } from "../../config/formats/yaml.ts";
import { newToken, openDisk, removeFile } from "../../disk/disk.ts";
import { replace } from "../../disk/publish.ts";
import { isObject } from "../../disk/text.ts";
import { BusError, bestEffort, ignoreCodes, systemCode } from "../../errors.ts";
import { ABSENT, exists, listNames } from "../../system/files.ts";
import { isWithin, upward, writeTarget } from "../../system/paths.ts";
import { oneLine } from "../../text.ts";
import type { Setting } from "../host.ts";
import { addSetting, emptyPlaceFor, hasSetting, removeSetting } from "./settings.ts";
import { noteToRestore, restore, type UndoNote } from "./undo-notes.ts";

const BOM = "\uFEFF";

/** One file of a host, and what we want in it. */
export type Target = { readonly path: string } & (
  | { readonly settings: readonly Setting[] }
  | { readonly text: string; readonly textWithoutHooks?: string | undefined }
);

/** Undefined stands for no file. */
export interface Edit {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

function untouched(path: string, problem: string, cure = "Correct it"): BusError {
  return new BusError("host_config", `${oneLine(path)} was left as it is: ${problem}. ${cure}, then run setup again.`);
}

export function readHostFile(path: string): string | undefined {
  const stats = ignoreCodes(ABSENT, () => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) throw untouched(path, "it is not a regular file");
  const bytes = readFileSync(path);
  const text = bytes.toString();
  if (!bytes.equals(Buffer.from(text)) || text.includes("\0"))
    throw untouched(path, "it is not UTF-8 text, which its host needs", "Save it as UTF-8");
  return text;
}

const formatOf = (path: string): Format => (path.endsWith(".toml") ? toml : path.endsWith(".yml") ? yaml : json);

function explained<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const problem = (error as Error).message.split("\n").filter((line) => line.trim());
    throw untouched(path, oneLine([...new Set([problem[0], problem.at(-1)])].join(" ")).replace(/\.$/, ""));
  }
}

export function readHostConfig(path: string, text = readHostFile(path) ?? ""): Table {
  const config = explained(path, () => formatOf(path).parse(text.replace(BOM, "")));
  if (!isObject(config)) throw untouched(path, "it does not hold an object");
  return config;
}

/** Whether anything of ours is in the file. */
export function isPresent(target: Target): boolean {
  if ("text" in target) return exists(target.path);
  const config = readHostConfig(target.path);
  return target.settings.some((setting) => hasSetting(config, setting));
}

/** In words, what setup would add to the file or change in it. */
export function missingSettings(target: Target): string[] {
  if ("text" in target) return readHostFile(target.path) === target.text ? [] : ["the plugin of this release"];
  const config = readHostConfig(target.path);
  return target.settings.flatMap((setting) => {
    if ("items" in setting && setting.items.length === 0) return [];
    const isSet = (each: Setting): boolean => {
      const wanted = structuredClone(config);
      explained(target.path, () => addSetting(wanted, each));
      return isDeepStrictEqual(config, wanted);
    };
    if (isSet(setting) || ("items" in setting && setting.orItems && isSet({ ...setting, items: setting.orItems })))
      return [];
    return setting.at[0] === "hooks" ? `the ${setting.at[1]} hook` : `our "${setting.at.join(".") || "version"}"`;
  });
}

/** What the file must become. Undefined when it is that already. */
export function planEdit(target: Target, remove: boolean, note: UndoNote = {}): Edit | undefined {
  const { path } = target;
  const before = readHostFile(path);
  const changed =
    "text" in target ? (remove ? undefined : target.text) : edited(path, before, target.settings, remove, note);
  if (changed === before) return undefined;
  return { path, before, after: remove ? restore(changed, note) : changed };
}

/** The note with which a removal after `edit` gives the same bytes as a removal before it would have. */
export function undoNoteAfter(target: Target, { path, before, after }: Edit, note: UndoNote): UndoNote {
  if ("text" in target) return {};
  const config = readHostConfig(path, before);
  const found = target.settings.map((setting) => emptyPlaceFor(config, setting)).filter((keys) => keys !== undefined);
  const empty = [...new Map([...(note.empty ?? []), ...found].map((keys) => [JSON.stringify(keys), keys])).values()];
  const strip = (text: string | undefined): string | undefined => edited(path, text, target.settings, true, { empty });
  return { empty, ...noteToRestore(strip(after), isPresent(target) ? restore(strip(before), note) : before) };
}

function edited(
  path: string,
  before: string | undefined,
  settings: readonly Setting[],
  remove: boolean,
  { empty }: UndoNote,
): string | undefined {
  const config = readHostConfig(path, before);
  const wanted = structuredClone(config);
  explained(path, () => {
    for (const setting of settings) remove ? removeSetting(wanted, setting, empty) : addSetting(wanted, setting);
  });
  if (isDeepStrictEqual(config, wanted)) return before;
  const [bom, text] = before?.startsWith(BOM) ? [BOM, before.slice(1)] : ["", before ?? ""];
  const after = explained(path, () => formatOf(path).rewrite(text, wanted));
  if (!isDeepStrictEqual(readHostConfig(path, after), wanted))
    throw untouched(path, "it is laid out in a way that we cannot edit safely", "Simplify it");
  // OpenCode puts `$schema` into any config that it reads, and Qwen Code `$version`. Cursor needs `version`.
  return /^\s*(\{\s*(("\$schema":\s*"[^"]*"|"\$?version":\s*\d+),?\s*)?\}|\[\])?\s*$/.test(after)
    ? undefined
    : bom + after;
}

/** A cloned repository could contain a symlink to any file of the user's. */
export function checkStaysInside(path: string, project: string): void {
  const real = writeTarget(path);
  if (real && isWithin(real, project)) return;
  throw new BusError(
    "unsafe_path",
    `${oneLine(path)} was left as it is: a symlink leads it out of the project. Replace the link, then run setup again.`,
  );
}

/** Throws unless the edit could be made. Root could write a read-only file, but its owner has said no. */
export function checkWritable({ path }: Edit): void {
  const nearest = [...upward(path)].find(exists) ?? path;
  for (const place of nearest === path ? [path, dirname(realpathSync.native(path))] : [nearest]) {
    try {
      accessSync(place, constants.W_OK);
      if (statSync(place).mode & 0o222) continue;
    } catch (error) {
      if (!systemCode(error)) throw error;
    }
    throw untouched(path, `${place === path ? "it" : oneLine(place)} is read-only`, "Make it writable");
  }
}

/** A setup that was killed leaves its copy of the file, with any secret in that. */
export function removeStagedCopies(path: string): void {
  const real = writeTarget(path) ?? path;
  for (const name of listNames(dirname(real)))
    if (/^(.*)\.[0-9a-f]{20}\.tmp$/.exec(name)?.[1] === basename(real)) removeFile(join(dirname(real), name));
}

/** Replaces the file in one step, through any symlink, keeping its mode and owner. */
export function applyEdit({ path, before, after }: Edit, newMode = 0o644): void {
  const isLink = before !== undefined && lstatSync(path).isSymbolicLink();
  if (after === undefined && !isLink) {
    removeFile(path);
    // A folder that contains nothing else was made for this file.
    for (const folder of [...upward(dirname(path))].slice(0, 3))
      if (/[\\/](\.\w+|plugins|hooks|extensions|node_modules|agent-bus(-dsh)?)$/.test(folder))
        bestEffort(() => rmdirSync(folder));
    return;
  }
  mkdirSync(dirname(path), { recursive: true });
  const real = before === undefined ? path : realpathSync.native(path);
  const mode = before === undefined ? newMode : statSync(real).mode;
  const disk = { ...openDisk(realpathSync.native(dirname(real))), mode };
  replace(
    { ...disk, dir: dirname(real) },
    real,
    after ?? (path.endsWith(".toml") ? "" : path.endsWith(".yml") ? "[]\n" : "{}\n"),
    `${real}.${newToken()}.tmp`,
  );
}
