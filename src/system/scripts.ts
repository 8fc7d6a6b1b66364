import { closeSync, openSync, readSync } from "node:fs";
import { ignoreCodes } from "../errors.ts";
import { IS_WINDOWS } from "./platform.ts";
import { isFile } from "./programs.ts";

/** The program that a script's `#!` line names, if it is not there. The system would blame the script itself. */
export function missingInterpreter(path: string): string | undefined {
  const fd = IS_WINDOWS ? undefined : ignoreCodes(["EACCES"], () => openSync(path, "r"));
  if (fd === undefined) return undefined;
  const head = Buffer.alloc(256);
  try {
    const named = /^#![ \t]*(\/[^ \t\n\0]+)[ \t\n]/.exec(head.toString("utf8", 0, readSync(fd, head)))?.[1];
    return named && !isFile(named) ? named : undefined;
  } finally {
    closeSync(fd);
  }
}
