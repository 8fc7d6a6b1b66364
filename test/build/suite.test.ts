import { expect, test } from "bun:test";
import { runSuite } from "../../scripts/suite.ts";

test.each([0, 3])("a runner that reports no test and exits with %d has failed", (code) => {
  const start = [process.execPath, "--eval", `process.exit(${code})`, "--"];
  const tally = runSuite("A silent runner", [], undefined, {}, { start });
  expect(tally).toMatchObject({ passed: 0, failed: 1 });
  expect(tally.remarks).toEqual([`FAILED A silent runner: the runner ended with ${code}, and reported 0 tests`]);
});
