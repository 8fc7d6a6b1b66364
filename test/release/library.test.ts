// The library as a project gets it. AGENT_BUS_TEST_PROJECT is a folder in which the package has been installed.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, PROJECT, scratch } from "../support/bus.ts";

const project = process.env.AGENT_BUS_TEST_PROJECT;
const tool = (name) => join(PROJECT, "node_modules", ".bin", name);

const PROGRAM = `
import { BusError, collect, ensureParticipant, initBus, sendAnswer, sendAsk, waitForAnswer } from "agent-bus";
const root = initBus(".");
for (const name of ["web", "api"]) ensureParticipant(root, name);
const answer = waitForAnswer(root, "web", sendAsk(root, "web", "api", { subject: "Done?" }).id);
for (const { id } of collect(root, "api").messages) sendAnswer(root, "api", id, { subject: "Yes" });
console.log((await answer)?.subject);
try {
  collect(root, "nobody");
} catch (error) {
  if (error instanceof BusError) console.log(error.code);
}
`;

test.each([
  ["Node", [Bun.which("node")]],
  ["Bun", [process.execPath]],
  ["Deno", [join(PROJECT, "node_modules/deno/deno"), "run", "--no-prompt", "-RWES"]],
])("the library works on %s", (_, [runtime, ...flags]) => {
  const file = join(project, "program.mjs");
  writeFileSync(file, PROGRAM);
  const options = { cwd: scratch(), env: environment(), encoding: "utf8" };
  const { stdout, stderr } = spawnSync(runtime, [...flags, file], options);
  expect({ stdout, stderr }).toEqual({ stdout: "Yes\nunknown_participant\n", stderr: "" });
});

test.each(["nodenext", "preserve"])("its types pass that program and catch a mistake, with module %s", (module) => {
  writeFileSync(join(project, "program.mts"), `${PROGRAM}collect(root, "api").messages[0]?.subjekt;`);
  const args = ["--noEmit", "--strict", "--target", "es2022", "--module", module, "program.mts"];
  const { stdout } = spawnSync(tool("tsc"), args, { cwd: project, encoding: "utf8" });
  expect(stdout.trim().split("\n")).toEqual([expect.stringContaining("'subjekt' does not exist on type")]);
});
