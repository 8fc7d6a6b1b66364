import { isAbsolute } from "node:path";
import { readText } from "../../disk/read.ts";
import { parseLenientJson } from "../../disk/text.ts";

/** Qwen Code's own places for them. One that belongs to another system is simply not there. */
const PATHS = [
  "/etc/qwen-code/settings.json",
  "/Library/Application Support/QwenCode/settings.json",
  "C:\\ProgramData\\qwen-code\\settings.json",
];

interface Settings {
  readonly permissions?: { readonly ask?: readonly string[] };
  readonly security?: object;
  readonly advanced?: object;
}

/** What an administrator has set for every user. A run's own settings take that file's place, and so must include it. */
export function machineSettings(named: string | undefined): Settings {
  const text = (named ? [named] : PATHS.filter(isAbsolute)).map((path) => readText(path)).find(Boolean);
  return (text && (parseLenientJson(text) as Settings | undefined)) || {};
}
