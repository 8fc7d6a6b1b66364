import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { PROJECT } from "../support/bus.ts";

/** A module may import from its own folder, or from a lower level. Files directly in src/ serve all, apart from the entry points. */
const LEVELS = Object.fromEntries(
  [
    "system",
    "disk",
    "bus",
    "config",
    "runs",
    "sessions",
    "vendors",
    "wake",
    "work",
    "relay",
    "operations",
    "faces",
  ].map((folder, index) => [folder, index + 1]),
);
/** The one way up: the table of vendors is data, and loads their code on demand. */
const isTableLookup = ({ file, target }) => target === "vendors/table.ts" && levelOf(file) > LEVELS.bus;
const ENTRY_POINTS = ["main.ts", "index.ts"];

const sources = readdirSync(`${PROJECT}/src`, { recursive: true })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.(tsx?|[cm]?js)$/.test(file))
  .map((file) => ({ file, text: readFileSync(`${PROJECT}/src/${file}`, "utf8") }));

const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:\bfrom|\bimport\(?)\s*"([^"\s]+)"/g)].map(([, name]) => ({
    file,
    name,
    target: name.startsWith(".") ? posix.join(posix.dirname(file), name) : undefined,
  })),
);

const folderOf = (file) => (file.includes("/") ? file.split("/")[0] : "");
const levelOf = (file) => (ENTRY_POINTS.includes(file) ? Infinity : (LEVELS[folderOf(file)] ?? 0));
const described = (list) => list.map(({ file, name }) => `${file} imports ${name}`);

test("every folder of the source has a level", () => {
  expect([...new Set(sources.map(({ file }) => folderOf(file)))].filter((folder) => folder && !LEVELS[folder])).toEqual(
    [],
  );
});

test("imports point one way: from the faces down to the system", () => {
  const inner = imports.filter(({ target }) => target && !target.startsWith(".."));
  expect(inner.length).toBeGreaterThan(100);
  const upward = inner.filter(
    ({ file, target }) => folderOf(file) !== folderOf(target) && levelOf(target) >= levelOf(file),
  );
  expect(described(upward.filter((each) => !isTableLookup(each)))).toEqual([]);
});

test("no module imports itself, however indirectly", () => {
  const loads = new Map(
    sources.map(({ file, text }) => [
      file,
      [...text.matchAll(/^import (?!type )[^;]*?from "(\.[^"]+)"/gm)].map(([, name]) =>
        posix.join(posix.dirname(file), name),
      ),
    ]),
  );
  const isInCycle = (file) => {
    const reached = new Set(loads.get(file));
    for (const each of reached) for (const next of loads.get(each) ?? []) reached.add(next);
    return reached.has(file);
  };
  expect([...loads.values()].flat().length).toBeGreaterThan(100);
  expect([...loads.keys()].filter(isInCycle)).toEqual([]);
});

test("the architecture page lists the folders in their order, and every path that it names exists", () => {
  const page = readFileSync(`${PROJECT}/docs/architecture.md`, "utf8");
  expect(page.match(/(?<=^\| `)\w+(?=\/` \|)/gm)).toEqual(Object.keys(LEVELS).reverse());
  const paths = page.match(/(?<=`)[\w/-]+(\/|\.ts)(?=`)/g);
  expect(paths.length).toBeGreaterThan(50);
  const isThere = (path) => existsSync(`${PROJECT}/${/^(src|test|scripts)\//.test(path) ? "" : "src/"}${path}`);
  expect(paths.filter((path) => !isThere(path))).toEqual([]);
});

test("the MCP SDK is confined to one file", () => {
  const users = imports.filter(({ name }) => name.startsWith("@modelcontextprotocol/"));
  expect([...new Set(users.map(({ file }) => file))]).toEqual(["faces/mcp/server.ts"]);
});

test("the source uses nothing that only Bun has", () => {
  expect(sources.filter(({ text }) => /\bBun\.[a-z$]|"bun(:\w+)?"/.test(text)).map(({ file }) => file)).toEqual([]);
});

test("only system/ asks which operating system this is", () => {
  const asks = /process\.platform|\bplatform\(\)|["`]\/proc\b/;
  const folders = sources.filter(({ text }) => asks.test(text)).map(({ file }) => folderOf(file));
  expect([...new Set(folders)]).toEqual(["system"]);
});

test("no code outside vendors/ imports a vendor's file, apart from the MCP verb's flag for DSH", () => {
  const outside = imports.filter(({ file, target }) => folderOf(file) !== "vendors" && /^vendors\/.*\//.test(target));
  expect(outside.map(({ file }) => file)).toEqual(["faces/mcp/verb.ts"]);
});

test("bus/ and disk/ read no environment variable and name no vendor", () => {
  const core = sources.filter(({ file }) => ["bus", "disk"].includes(folderOf(file)));
  const vendors = readdirSync(`${PROJECT}/src/vendors`).filter((name) => !/\.ts$|^others$/.test(name));
  const banned = new RegExp(`process\\.env|\\b(${vendors.filter((name) => name !== "cursor").join("|")})`, "i");
  // In lower case, a cursor is a member's place among a group's broadcasts.
  const cursorTheVendor = /\bCursor\b|CURSOR_|"\.?cursor"/;
  expect(vendors).toContain("claude");
  expect(core.filter(({ text }) => banned.test(text) || cursorTheVendor.test(text)).map(({ file }) => file)).toEqual(
    [],
  );
});
