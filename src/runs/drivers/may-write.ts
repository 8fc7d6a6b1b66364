import { relative, resolve } from "node:path";
import { isWithin, writeTarget } from "../../system/paths.ts";
import { vendorFolders } from "../../vendors/table.ts";
import type { Turn } from "./driver.ts";

/** What is written here, git or an agent CLI will later run. */
function runsLater(path: string): boolean {
  const names = [".git", ".mcp.json", ...vendorFolders("project")];
  const parts = `/${path.toLowerCase().replaceAll("\\", "/")}/`;
  return names.some((name) => parts.includes(`/${name}/`));
}

/** For a CLI with no sandbox, which asks us before it changes a file. */
export function mayWrite({ permission, cwd, writableDirs }: Turn, path: string): boolean {
  if (permission !== "edit") return permission === "full";
  const real = writeTarget(resolve(cwd, path));
  const folders = [cwd, ...writableDirs].flatMap((folder) => writeTarget(folder) ?? []);
  return folders.some((folder) => real && isWithin(real, folder) && !runsLater(relative(folder, real)));
}
