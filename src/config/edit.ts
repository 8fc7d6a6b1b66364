import { lstatSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { openDisk, removeFile } from "../disk/disk.ts";
import { withLock } from "../disk/lock.ts";
import { replace } from "../disk/publish.ts";
import { decodeText, parseLenientJson } from "../disk/text.ts";
import { ignoreCodes } from "../errors.ts";
import { ABSENT } from "../system/files.ts";
import { configPath } from "../system/user-folders.ts";
import { type Config, parseConfig, readConfig } from "./config.ts";
import type { Table } from "./formats/format.ts";
import { json } from "./formats/json.ts";

/** The key as the file spells it, since any letter case is read. */
export function keyIn(fields: Table, key: string): string {
  return Object.keys(fields).find((typed) => typed.toLowerCase() === key.toLowerCase()) ?? key;
}

/** Lets `change` alter the config as it is written, and saves that if it is valid. Comments and layout stay, and a file with nothing left goes. */
export function editConfig(change: (written: Table, config: Config) => void): Config {
  mkdirSync(dirname(configPath()), { recursive: true, mode: 0o700 });
  const home = openDisk(realpathSync.native(dirname(configPath())));
  return withLock(home, "config", (owner) => {
    const config = readConfig();
    // A dotfile manager may have made it a symlink, which is to stay one.
    const real = ignoreCodes(ABSENT, () => realpathSync.native(configPath()));
    const text = (real && decodeText(readFileSync(real))) || "";
    // A config may have only comments, and the editor needs an object to add to.
    const before = text.trim() && parseLenientJson(text) === undefined ? `${text.trimEnd()}\n{}\n` : text;
    const written = json.parse(before) as Table;
    change(written, config);
    const after = json.rewrite(before, written);
    const changed = parseConfig(after);
    if (after === before) return changed;
    if (real && after === "{}\n" && !lstatSync(configPath()).isSymbolicLink()) {
      removeFile(configPath());
      return changed;
    }
    const target = real ?? `${home.dir}/config.json`;
    const disk = { ...openDisk(dirname(target)), mode: 0o700 };
    replace(disk, target, after, disk.dir === home.dir ? owner.stage() : `${target}.${owner.token}`);
    return changed;
  });
}
