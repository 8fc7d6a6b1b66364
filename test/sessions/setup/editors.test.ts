// Whatever a host's file looks like, setup leaves its values and comments, and removal gives its bytes back.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parseTOML } from "toml-eslint-parser";
import { json } from "../../../src/config/formats/json.ts";
import { planEdit, readHostConfig, undoNoteAfter } from "../../../src/sessions/setup/config-file.ts";
import { addSetting } from "../../../src/sessions/setup/settings.ts";
import { scratch } from "../../support/bus.ts";

const folder = scratch();
const holds = (name, ...parts) => test(name, () => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 }));
const one = fc.constantFrom;
const commentsOf = (text) => (text.match(/(#|\/\/|\/\*) note\w*/g) ?? []).sort();

/** The text as one editor or another would save it. */
const saved = (texts) =>
  fc
    .tuple(texts, one("", "\uFEFF"), one("\n", "\r\n"), one("", "\n", "\n\n"))
    .map(([text, bom, newline, end]) => bom + (text.trimEnd() + end).replaceAll("\n", newline));

/** Gives the text after setup. */
function roundTrip(name, settings, original) {
  const target = { path: join(folder, name), settings };
  writeFileSync(target.path, original);
  const wanted = readHostConfig(target.path);
  for (const setting of settings) addSetting(wanted, setting);
  const edit = planEdit(target, false);
  const note = undoNoteAfter(target, edit, {});
  writeFileSync(target.path, edit.after);
  expect(readHostConfig(target.path)).toEqual(wanted);
  expect(commentsOf(edit.after)).toEqual(commentsOf(original));
  if (original.includes("\r\n")) expect(edit.after).not.toMatch(/[^\r]\n/);
  expect(planEdit(target, false)).toBeUndefined();
  expect(planEdit(target, true, note).after).toBe(original);
  // The note fits only the text that it was made for, and the user may have edited that.
  expect(commentsOf(planEdit(target, true).after ?? "")).toEqual(commentsOf(original));
  return edit.after;
}

const SERVER = [
  { at: ["servers", "ours"], fields: { command: "C:\\a b", args: ["mcp"], tools: { recv: { mode: "approve" } } } },
  { at: ["servers", "ours", "variables"], items: Array.from({ length: 20 }, (_, index) => `VARIABLE_${index}`) },
  { at: ["sandbox", "roots"], items: ["../bus"] },
];

const list = one("[]", "[ ]", '["/x"]', '[ "/x", ]', '[\n  "/x", # note\n]', '[\n  # note\n  "/x" # note2\n]', "[\n]");
/** Each is [what stands before the first header, tables]. */
const tomlServers = one(
  ["", []],
  ["servers = {}\n", []],
  ['servers = { docs = { command = "d", wait = 20.0 } } # note\n', []],
  ['servers.docs.command = "d"\n', []],
  ["", ["[servers] # note\n"]],
  ["", ['[servers]\ndocs = { args = [\n  "x", # note\n] }\n']],
  ["", ["[servers.docs.env]\nA = '1'\n", '  [ "servers" . docs ]\n  command = "d"\n']],
);
const tomlSandbox = list.chain((roots) =>
  one(
    ["", []],
    ["sandbox.network = true\n", []],
    [`sandbox.roots = ${roots}\n`, []],
    [`sandbox = { roots = ${roots}, network = true }\n`, []],
    ["", ["[sandbox]\n"]],
    ["", ["[sandbox.more]\na = 1\n"]],
    ["", [`[sandbox]\nroots = ${roots} # note\n`]],
  ),
);
const tomlOther = one(
  ["", []],
  ['text = """\n[servers.ours]\n"""\n', ["[[hooks.Stop]]\nat = 1979-05-27T07:32:00Z\n", "[[hooks.Stop]]\n"]],
);
const tomlFile = fc.tuple(tomlServers, tomlSandbox, tomlOther).chain((parts) => {
  const tables = parts.flatMap(([, own]) => own);
  const gap = one("", "\n", "# note\n", "\n# note\n\n");
  return fc
    .tuple(fc.shuffledSubarray(tables, { minLength: tables.length }), gap, gap)
    .map(
      ([order, between, edge]) =>
        edge + parts.map(([top]) => top).join("") + order.map((table) => between + table).join("") + edge,
    );
});

holds("TOML", saved(tomlFile), (original) => {
  const text = roundTrip("config.toml", SERVER, original).replace("\uFEFF", "");
  parseTOML(text, { tomlVersion: "1.0" });
  expect(text).toContain("[servers.ours]");
});

const jsonGap = one("", " ", "\n", "\n\t", " // note\n", "/* note */");
const jsonList = (open, items, close) =>
  fc
    .tuple(items, jsonGap, jsonGap, jsonGap, one("", ","))
    .map(([all, a, b, c, comma]) => open + a + all.join(`,${b}`) + (all.length > 0 ? comma : "") + c + close);
const jsonObject = (members) =>
  jsonList(
    "{",
    fc.tuple(...members).chain((all) => fc.shuffledSubarray(all)),
    "}",
  );
const jsonFile = jsonObject([
  one('"model": "x"', "model: 'x'"),
  jsonObject([one('"docs": {}')]).map((text) => `"servers": ${text}`),
  jsonObject([jsonList("[", fc.subarray(['"/x"', '"/y"']), "]").map((text) => `"roots": ${text}`)]).map(
    (text) => `"sandbox": ${text}`,
  ),
]);

holds("JSON with comments", saved(jsonFile), (original) => {
  roundTrip("settings.json", SERVER, original);
});

const yamlItem = one(
  "- id: a # note\n",
  "-\n  id: b\n",
  "- x: !!js f('y')\n\n",
  "# note\n- [1, 2]\n",
  "- t: |\n    - one\n    two\n",
  "- c\n  # note\n",
);
const yamlFile = fc.oneof(
  fc
    .tuple(
      one("", "---\n", "# note\n"),
      fc.array(yamlItem, { maxLength: 3 }),
      one("", "  "),
      one("", "# note\n", "...\n"),
    )
    .map(([head, items, indent, tail]) => head + items.join("").replace(/^(?=.)/gm, indent) + tail),
  one("[]", "# note\n[ ] # note2", "[{ id: a }, b,]", '[\n  { "id": "a" } # note\n]'),
);

holds("YAML", saved(yamlFile), (original) => {
  roundTrip(
    "patch.yml",
    [{ at: ["list"], items: [{ insert: [{ id: "ours", off: { code: '!f("a: b")' } }] }] }],
    original,
  );
});

const table = fc.dictionary(
  one("a", "b", "c"),
  fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value).replaceAll("__proto__", "p"))),
  { noNullPrototype: true },
);

holds("any JSON can be edited into any other", table, table, one(0, 2, 4, "\t"), (theirs, ours, indent) => {
  const text = JSON.stringify(theirs, null, indent);
  expect(json.parse(json.rewrite(text, ours))).toEqual(ours);
  expect(json.rewrite(json.rewrite(text, { ...theirs, added: ours }), theirs)).toBe(text);
});
