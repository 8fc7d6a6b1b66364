import { expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { run, scratch } from "../../support/bus.ts";
import { CAN_KILL_AT_RENAME, killAtRename } from "../../support/kill.ts";
import { project } from "./support.ts";

const LOCAL = ".claude/settings.local.json";

test.skipIf(process.platform === "win32").each([
  ["setup", ["setup", "claude"]],
  ["its removal", ["setup", "--remove"]],
])("in a project that was renamed, %s closes the sandbox to the old place of the bus", (_, words) => {
  const theirs = ["/gone/cache", join(scratch(), ".agent-bus")];
  const before = project({ [LOCAL]: JSON.stringify({ sandbox: { filesystem: { allowWrite: theirs } } }) });
  before.run("setup", "claude");
  const folder = join(scratch(), "renamed");
  renameSync(before.folder, folder);
  expect(run(folder, words, { env: before.env }).status).toBe(0);
  const { allowWrite } = JSON.parse(readFileSync(join(folder, LOCAL), "utf8")).sandbox.filesystem;
  expect(allowWrite).toEqual(words.includes("--remove") ? theirs : [...theirs, join(folder, ".agent-bus")]);
});

test.if(CAN_KILL_AT_RENAME)("a move that is killed and run again leaves no copy of a file, and no old wake", () => {
  const move = ["setup", "claude", "--global", "--move"];
  for (let count = 1, wasKilled = true; wasKilled; count++) {
    const { folder, env, at, run, script, snapshot } = project({ "~/.claude.json": '{ "token": "secret" }\n' });
    Object.assign(env, { AGENT_BUS_HOME: scratch() });
    script("claude", "true");
    run("setup", "claude");
    expect(run("wake", "api", "--agent", "claude").status).toBe(0);
    wasKilled = killAtRename(count, folder, move, env);
    expect(run(...move).status).toBe(0);
    expect(Object.keys(snapshot()).filter((path) => /claude.*\.tmp$/.test(path))).toEqual([]);
    const { projects } = run("setup", "--list", "--json").json;
    expect(projects.map(({ global, wakes }) => [global, wakes])).toEqual([[true, ["api"]]]);
    expect(existsSync(at(LOCAL))).toBe(false);
  }
});
