import { beforeAll, expect, test } from "bun:test";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, newBus, PROJECT, scratch, shell } from "../support/bus.ts";

// The examples import the package by its name, which leads to dist/lib.
beforeAll(() => execFileSync(process.execPath, ["scripts/package.ts"], { cwd: PROJECT }));

function example(script, cwd, ...args) {
  const file = join(PROJECT, "examples", "pipeline", script);
  const options = { cwd, env: environment(), encoding: "utf8", timeout: 60_000 };
  return spawnSync(Bun.which("node") ?? process.execPath, [file, ...args], options);
}

test("three projects turn a contract into a film, and nobody relays anything", () => {
  const root = scratch();
  const { status, stderr } = example("run.mjs", scratch(), root);
  expect([status, stderr]).toEqual([0, ""]);
  const film = readFileSync(join(root, "assembler", "film.svg"), "utf8");
  expect(film.match(/(?<=middle">)[^<]+/g)).toEqual(["Three projects", "One bus", "Nobody &#60;relays>"]);
  const top = shell(root);
  expect(top("log").events.flatMap(({ op, from }) => (op === "send" ? from : []))).toEqual([
    "editor",
    "renderer",
    "assembler",
  ]);
  expect(top("list").participants.map(({ unread }) => unread)).toEqual([0, 0, 0]);
});

test("the renderer refuses a contract that changed after its delivery", () => {
  const { editor, renderer } = newBus("editor", "renderer", "assembler");
  const contract = join(editor.cwd, "overlay.json");
  writeFileSync(contract, '{"cards":[]}');
  editor("deliver", "renderer", "--file", contract);
  writeFileSync(contract, '{"cards":[{"text":"Other","colour":"red"}]}');
  expect(example("renderer.mjs", renderer.cwd).status).toBe(1);
  expect(renderer("state").blockers).toEqual(["editor/overlay.json from editor is changed"]);
  expect(existsSync(join(renderer.cwd, "frames.json"))).toBe(false);
});
