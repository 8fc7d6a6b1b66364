import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { SIMULATED_FOLDER } from "../../scripts/compile.ts";
import { IS_SIMULATED, scratch } from "../support/bus.ts";

test.if(IS_SIMULATED).each([
  ["its own watch starts", "own"],
  ["another watch restarts the process's stream", "other"],
])("a change that is made while %s does not wait for the slow poll", (_, kind) => {
  const args = [join(SIMULATED_FOLDER, "late-watcher.js"), scratch(), kind];
  expect(spawnSync(process.execPath, args, { encoding: "utf8", timeout: 60_000 }).stdout).toBe("seen\n");
});
