// Over ACP, Copilot CLI loads a folder's hook files whether or not the user trusts it. So we apply its list ourselves.

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { isObject } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import type { Harness, Turn } from "../../runs/drivers/driver.ts";
import { foreignFolders } from "../../runs/drivers/user-settings.ts";
import { SERVER } from "../../sessions/host.ts";
import { statusInGit } from "../../sessions/setup/git.ts";
import { exists, listNames } from "../../system/files.ts";
import { isWithin, realPath } from "../../system/paths.ts";
import { readJson, usersHome } from "./home.ts";

const SERVER_LISTS = [".mcp.json", ".github/mcp.json"];

export function loadsProject({ cwd, permission, trusted }: Turn, harness: Harness): boolean {
  const { trustedFolders: folders } = readJson(join(usersHome(harness), "config.json"));
  const isListed =
    Array.isArray(folders) && folders.some((folder) => isWithin(cwd, realPath(String(folder)) ?? folder));
  return permission !== "read-only" && (trusted || isListed);
}

/** The flags that keep a project's own code from running. Throws where nothing would. */
export function withoutProject({ cwd, permission, mcpServers }: Turn): string[] {
  const found = (names: readonly string[]): string[] =>
    foreignFolders(cwd).flatMap((folder) => names.map((name) => join(folder, name)).filter(exists));
  // No setting keeps these from running. The one that setup wrote is hidden from git, so no clone has brought it.
  const hooks = found([".github/hooks"])
    .flatMap((folder) => listNames(folder).map((name) => join(folder, name)))
    .filter((path) => /\.json$/i.test(path) || statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .filter((path) => basename(path) !== `${SERVER}.json` || statusInGit(path) !== "ignored");
  const [unsafe] = hooks;
  if (unsafe)
    throw new BusError(
      "run_refused",
      `Copilot CLI would load ${unsafe}, which can run code. The user can trust ${cwd} in Copilot CLI${permission === "read-only" ? ', and use permission "edit"' : ""}. Otherwise use another agent.`,
    );
  const servers = found(SERVER_LISTS).flatMap((path) => {
    const list = readJson(path);
    return Object.keys(isObject(list.mcpServers) ? list.mcpServers : list);
  });
  // A server that we give outranks the project's of the same name.
  const theirs = servers.filter((name) => !mcpServers.some((ours) => ours.name === name));
  return ["--no-experimental", "--excluded-tools=lsp", ...theirs.map((name) => `--disable-mcp-server=${name}`)];
}
