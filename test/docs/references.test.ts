import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { currentReferences } from "../../scripts/docs/references.ts";
import * as library from "../../src/index.ts";
import { environment, PROJECT, scratch } from "../support/bus.ts";

const libraryPage = readFileSync(join(PROJECT, "docs", "library.md"), "utf8");

test("the CLI and MCP references say what the operations do; if not, run: npm run docs", async () => {
  for (const { path, text } of await currentReferences()) expect(readFileSync(path, "utf8")).toBe(text);
});

test("the library's page names every export", () => {
  expect(Object.keys(library).filter((name) => !new RegExp(`\`${name}[(\`]`).test(libraryPage))).toEqual([]);
});

test("the library's example prints what it says", () => {
  const [, example] = /```js\n(.*?)```/s.exec(libraryPage);
  const cwd = scratch();
  writeFileSync(
    join(cwd, "example.mjs"),
    example.replace('"agent-bus"', JSON.stringify(join(PROJECT, "src/index.ts"))),
  );
  const { stdout, stderr } = spawnSync(process.execPath, ["example.mjs"], {
    cwd,
    env: environment(),
    encoding: "utf8",
  });
  expect(stderr).toBe("");
  expect(stdout.trimEnd().split("\n")).toEqual(example.match(/(?<=console\.log.*\/\/ ).*/g));
});

test("every link between the pages leads to a file and a heading that exist", () => {
  const pages = [".", "docs"].flatMap((folder) =>
    readdirSync(join(PROJECT, folder)).flatMap((name) => (name.endsWith(".md") ? join(PROJECT, folder, name) : [])),
  );
  const anchorsOf = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
