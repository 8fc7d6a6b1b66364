import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, start } from "../../support/bus.ts";
import { project } from "./support.ts";

test.each([
  ["has no newline at its end", "build"],
  ["is not UTF-8", "caf\xe9\r\n"],
  ["hid the host's files before", "/.claude/settings.local.json\n/.mcp.json\n/.codex/config.toml\n"],
])("setup and --remove give back an info/exclude that %s", (_, text) => {
  const { at, run, git } = project({}, { onPath: false });
  writeFileSync(at(".git/info/exclude"), text, "latin1");
  for (const _ of [1, 2]) expect(run("setup", "claude", "codex").status).toBe(0);
  expect(git("status", "--short", "-uall")).not.toMatch(/\.mcp\.json|config\.toml/);
  expect(run("setup", "--remove").status).toBe(0);
  expect(readFileSync(at(".git/info/exclude"), "latin1")).toBe(text);
});

test("setups that run at once in several projects all reach the user's own file", async () => {
  // A project's file that is there already may be meant for a commit, so each entry goes to ~/.claude.json.
  const projects = Array.from({ length: 8 }, () => project({ ".mcp.json": "{}" }, { onPath: false }));
  const home = join(scratch(), "home");
  mkdirSync(home);
  const setups = projects.map(({ folder, env }) => start(folder, ["setup", "claude"], { env: { ...env, HOME: home } }));
  for (const { done } of setups) expect((await done).status).toBe(0);
  const entries = Object.keys(JSON.parse(readFileSync(join(home, ".claude.json"), "utf8")).projects);
  expect(entries.sort()).toEqual(projects.map(({ folder }) => folder).sort());
});
