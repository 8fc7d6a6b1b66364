import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { PROJECT } from "../compile.ts";
import { npmPack } from "./npm.ts";
import { executableName, type Target } from "./targets.ts";

/** Unpacks the locked Bun for another system in `folder`, and gives its path. */
export function fetchRuntime(target: Target, folder: string): string {
  const { packages } = JSON.parse(readFileSync(join(PROJECT, "package-lock.json"), "utf8"));
  const locked: { version: string; integrity: string } | undefined = packages[`node_modules/${target.runtime}`];
  if (!locked) throw new Error(`package-lock.json has no ${target.runtime}. Run: npm install`);
  const tarball = npmPack(`${target.runtime}@${locked.version}`, folder);
  if (`sha512-${createHash("sha512").update(readFileSync(tarball)).digest("base64")}` !== locked.integrity)
    throw new Error(`The registry's ${target.runtime}@${locked.version} is not the one in package-lock.json.`);
  extract({ file: tarball, cwd: folder, sync: true });
  return join(folder, "package", "bin", executableName("bun", target));
}
