import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, run, scratch, succeeded } from "../support/bus.ts";

test("a config that has only comments can be added to, and keeps them", () => {
  const { api } = newBus("api");
  const env = { AGENT_BUS_HOME: scratch(), CLAUDE_PATH: process.execPath };
  const path = join(env.AGENT_BUS_HOME, "config.json");
  writeFileSync(path, '// { "notify": false }');
  const args = ["--json", "wake", "api", "--agent", "claude"];
  succeeded(args, run(api.cwd, args, { env }));
  expect(readFileSync(path, "utf8")).toMatch(/^\/\/ \{ "notify": false \}\n\{\n {2}"wake"/);
});
