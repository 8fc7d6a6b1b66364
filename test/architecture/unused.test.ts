import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, PROJECT, scratch } from "../support/bus.ts";

function knip(cwd) {
  const args = [join(PROJECT, "node_modules", "knip", "bin", "knip-bun.js"), "--no-progress", "--no-config-hints"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env: environment(), encoding: "utf8" });
  return { status, report: stdout + stderr };
}

test("every export, source file and dependency is used", () => {
  expect(knip(PROJECT)).toEqual({ status: 0, report: "" });
});

test("an unused export is found even under a name as common as join, and so is an unused file", () => {
  const copy = scratch();
  for (const name of ["src", "scripts", "test", "package.json", "tsconfig.json", "knip.jsonc"])
    cpSync(join(PROJECT, name), join(copy, name), { recursive: true });
  symlinkSync(join(PROJECT, "node_modules"), join(copy, "node_modules"), "junction");
  appendFileSync(join(copy, "src", "sleep.ts"), "export const join = 1;\n");
  writeFileSync(join(copy, "src", "forgotten.ts"), "export {};\n");
  const { status, report } = knip(copy);
  expect(status).toBe(1);
  expect(report).toMatch(/^join +src\/sleep\.ts/m);
  expect(report).toContain("src/forgotten.ts");
});
