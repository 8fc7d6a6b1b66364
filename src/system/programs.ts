import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { ignoreCodes } from "../errors.ts";
import { listNames } from "./files.ts";
import { homeFolder } from "./paths.ts";
import { IS_WINDOWS, WINDOWS_FOLDER } from "./platform.ts";

const OUT_OF_REACH = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG"];

/** Where installers put CLIs, and a desktop app's PATH does not reach. `further` are relative to the home folder. */
export function installFolders(further: readonly string[] = []): string[] {
  const home = homeFolder();
  const nvm = join(home, ".nvm/versions/node");
  const major = (version: string): number => Number.parseInt(version.slice(1), 10);
  const nodes = listNames(nvm).sort((a, b) => major(b) - major(a));
  const own = [".local/bin", ".bun/bin", "bin", ".npm-global/bin", ".volta/bin", ...further];
  const system = IS_WINDOWS ? [join(process.env.APPDATA ?? home, "npm")] : ["/opt/homebrew/bin", "/usr/local/bin"];
  return [...own.map((folder) => join(home, folder)), ...nodes.map((node) => join(nvm, node, "bin")), ...system];
}

/** Finds a program on PATH or in the install folders. Never in the current folder, which may be a stranger's. */
export function locate(program: string, further?: readonly string[]): string | undefined {
  if (isAbsolute(program)) return runnable(program);
  const search = (folders: string[]): string | undefined => {
    for (const folder of folders) {
      const found = isAbsolute(folder) && runnable(join(folder, program));
      if (found) return found;
    }
    return undefined;
  };
  return search((process.env.PATH ?? "").split(delimiter)) ?? search(installFolders(further));
}

function runnable(path: string): string | undefined {
  if (IS_WINDOWS) return (/\.(exe|cmd|bat)$/i.test(path) ? [path] : [`${path}.exe`, `${path}.cmd`]).find(isFile);
  return ignoreCodes(OUT_OF_REACH, () => {
    if (!isFile(path)) return undefined;
    accessSync(path, constants.X_OK);
    return path;
  });
}

export function isFile(path: string): boolean {
  return ignoreCodes(OUT_OF_REACH, () => statSync(path, { throwIfNoEntry: false })?.isFile()) ?? false;
}

/**
 * What to spawn for a program that is known by its name alone, such as git. Given that name, Windows would look in
 * the current folder first, which may be a stranger's, and would not find one that npm installed.
 */
export function commandFor(name: string): [string, ...string[]] {
  if (!IS_WINDOWS) return [name];
  const path = locate(name) ?? join(WINDOWS_FOLDER, `${name}.exe`);
  const script = /\.exe$/i.test(path) ? path : (behindShim(path) ?? path);
  return /\.(exe|cmd)$/i.test(script) ? [script] : [commandFor("node")[0], script];
}

export function behindShim(shim: string): string | undefined {
  const target = shimTarget(readFileSync(shim, "utf8"));
  return target && join(dirname(shim), target);
}

/** What the `.cmd` shim of npm, pnpm or Yarn starts, relative to the shim. */
export function shimTarget(shim: string): string | undefined {
  return /"%(?:~dp0|dp0%)\\([^"]+)"\s+%\*/.exec(shim)?.[1];
}

/** Whether starting this program would take a shell. */
export function isBatchFile(path: string): boolean {
  return IS_WINDOWS && !/\.exe$/i.test(path);
}
