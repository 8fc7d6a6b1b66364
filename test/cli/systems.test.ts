// What holds by itself on Linux, and takes care elsewhere.
import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, until } from "../support/bus.ts";

test("a group can be renamed and deleted while a member watches it, and its mail still arrives", async () => {
  const { top, web, api } = newBus("web", "api");
  top("group", "create", "old");
  top("group", "add", "old", "web", "api");
  const watcher = api.start("watch", "--json");
  web("send", "#old", "-s", "Before");
  await until(() => watcher.output().includes("Before"));
  top("group", "rename", "old", "new");
  web("send", "#new", "-s", "After");
  await until(() => watcher.output().includes("After"));
  top("group", "delete", "new");
  expect(top("group", "ls").groups).toEqual([]);
  watcher.kill();
  await watcher.done;
});

test.if(process.platform === "win32")("a git.exe in a cloned repository is not run", () => {
  const { root, web } = newBus("web");
  mkdirSync(join(root, ".git"));
  writeFileSync(join(root, ".git", "HEAD"), "");
  web("hold", "schema.sql");
  // Any program will do. The tests' PATH has no git, so none must be found.
  copyFileSync(join(process.env.SystemRoot, "System32", "hostname.exe"), join(root, "git.exe"));
  expect(web.fails("guard", "--staged").message).toContain("ENOENT");
});
