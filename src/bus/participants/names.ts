import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { BusError, ignoreCodes } from "../../errors.ts";
import { ABSENT, exists, listNames, pathOf } from "../../system/files.ts";
import { quote } from "../../text.ts";

const MAX_NAME_LENGTH = 63;
const ASCII_NAME = /^[a-z0-9][\w.-]*$/i;
const NOT_ASCII = /[^ -~]/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(\.|$)/i;

/** The form in which names are compared: without regard to case or Unicode form. */
export function fold(name: string): string {
  return ASCII_NAME.test(name)
    ? name.toLowerCase()
    : name.normalize("NFKC").toUpperCase().toLowerCase().normalize("NFC");
}

export function sameName(a: string, b: string): boolean {
  return a === b || fold(a) === fold(b);
}

function nameProblem(name: string): string | undefined {
  if (
    name.length > MAX_NAME_LENGTH &&
    (name.length > 4 * MAX_NAME_LENGTH || [...name.normalize("NFC")].length > MAX_NAME_LENGTH)
  )
    return `it is longer than ${MAX_NAME_LENGTH} characters`;
  if (!ASCII_NAME.test(name) && !/^[\p{L}\p{N}][\p{L}\p{N}\p{M}._-]*$/u.test(name))
    return 'use letters, digits, ".", "_" and "-", and start with a letter or digit';
  if (name.includes("..")) return 'it may not contain ".."';
  if (name.endsWith(".") || WINDOWS_DEVICE.test(name)) return "Windows cannot store a folder of that name";
  return undefined;
}

export function isName(name: string): boolean {
  return nameProblem(name) === undefined;
}

/** A name, or `NAME@SITE`. Only these may become part of a path. */
export function isAddress(address: string): boolean {
  const parts = address.split("@", 3);
  return parts.length <= 2 && parts.every(isName);
}

/** The form in which a new name is stored. */
export function checkName(name: string, what: string): string {
  const problem = nameProblem(name);
  if (problem) throw new BusError("invalid_name", `${quote(name)} cannot be a ${what} name: ${problem}.`);
  return name.normalize("NFC");
}

/** The nearest valid name to any text, such as a folder's name. */
export function nameFrom(text: string): string {
  const cleaned = text
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}_-]+/gu, "-")
    .replace(/^[^\p{L}\p{N}]+|-+$/gu, "");
  const name = [...cleaned].slice(0, MAX_NAME_LENGTH - 8).join("") || "agent";
  return isName(name) ? name : `${name}-agent`;
}

/** The subfolders of `parent` that are named like a participant or group and contain `marker`, sorted. */
export function namedFolders(parent: string, marker: string): string[] {
  return listNames(parent)
    .filter((name) => isAddress(name) && exists(pathOf(parent, name, marker)))
    .sort();
}

/** The stored spelling of a name, however it was typed. */
export function findNamedFolder(parent: string, typed: string, marker: string): string | undefined {
  if (!isAddress(typed)) return undefined;
  if (!exists(pathOf(parent, typed, marker))) {
    const folded = fold(typed);
    // Folding is slow, and changes a name of plain letters only in its case.
    const mayMatch = (name: string): boolean => name.length === folded.length || NOT_ASCII.test(name);
    return listNames(parent)
      .filter((name) => mayMatch(name) && fold(name) === folded)
      .sort()
      .find((name) => isAddress(name) && exists(pathOf(parent, name, marker)));
  }
  if (!exists(pathOf(parent, typed, marker.toUpperCase()))) return typed;
  // A disk that ignores case finds any spelling, and only the real path tells the stored one.
  const stored = basename(ignoreCodes(ABSENT, () => realpathSync.native(pathOf(parent, typed))) ?? "");
  return sameName(stored, typed) ? stored : undefined;
}
