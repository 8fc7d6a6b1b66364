import { afterEach, beforeEach, expect, test } from "bun:test";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { logFailure, readFailures } from "../../src/config/failure-log.ts";
import { scratch } from "../support/bus.ts";

const usualHome = process.env.AGENT_BUS_HOME;

let home = "";
beforeEach(() => {
  home = scratch();
  process.env.AGENT_BUS_HOME = home;
});
afterEach(() => {
  process.env.AGENT_BUS_HOME = usualHome;
  delete process.env.SOME_API_KEY;
});

test("the failure log keeps the newest failures in a bounded, private folder", () => {
  for (let n = 1; n <= 2_000; n++) logFailure("waker", `${n} ${"x".repeat(5_000)}`, { who: "api" });
  const folder = join(home, "failures");
  const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  expect(bytes).toBeLessThan(132 * 1024);
  expect(readFailures().at(-1)).toMatchObject({
    source: "waker",
    who: "api",
    message: expect.stringMatching(/^2000 /),
  });
  if (process.platform !== "win32") expect(statSync(folder).mode & 0o077).toBe(0);
});

test("the failure log holds no key, password or unparsed input", () => {
  process.env.SOME_API_KEY = "hunter2-value";
  logFailure("relay", new Error("hunter2-value at nats://me:hunter2@host with Bearer hunter2"));
  logFailure("hook", new SyntaxError('Unexpected identifier "hunter2"'));
  expect(readFailures()).toHaveLength(2);
  expect(JSON.stringify(readFailures())).not.toContain("hunter2");
});

test("a log that cannot be written fails nothing", () => {
  writeFileSync(join(home, "failures"), "");
  logFailure("hook", "lost");
  expect(readFailures()).toEqual([]);
});
