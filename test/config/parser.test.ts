import { expect, test } from "bun:test";
import fc from "fast-check";
import { BadConfig, parseConfig } from "../../src/config/config.ts";

const holds = (name, ...parts) => test(name, () => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 }));
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const word = fc.string({ unit: fc.constantFrom("a", "字", '"', "\\", "//", "/*", ",}", "#"), minLength: 1 });

const config = some({
  agents: some({
    maxConcurrent: fc.integer({ min: 1, max: 1000 }),
    maxPermission: fc.constantFrom("read-only", "edit", "full"),
    deniedCwd: fc.array(word.map((name) => `/${name}`)),
    descriptors: fc.array(
      word.map((arg) => ({ id: "mine", command: { executable: "mine", args: [arg] } })),
      { maxLength: 2 },
    ),
  }),
  wake: some({ maxHops: fc.integer({ min: 1, max: 1000 }) }),
});

/** As a person might type it: with comments, trailing commas, and keys in another case. */
function typed(value, gap, spell) {
  if (typeof value !== "object") return JSON.stringify(value);
  const items = Object.entries(value).map(
    ([key, item]) => `${gap}${Array.isArray(value) ? "" : `"${spell(key)}":`}${typed(item, gap, spell)},`,
  );
  return Array.isArray(value) ? `[${items.join("")}${gap}]` : `{${items.join("")}${gap}}`;
}

const gap = fc.constantFrom("", "\r\n\t", " // why\n", '/* "x": [ */');
const spelling = fc.constantFrom(
  (key) => key,
  (key) => key.toUpperCase(),
);

holds("a config means the same however it is typed", config, gap, spelling, (value, between, spell) => {
  const clean = parseConfig(JSON.stringify(value));
  expect(clean).toMatchObject(value);
  expect(parseConfig(between + typed(value, between, spell) + between)).toEqual(clean);
});

holds(
  "a config that is cut short is refused, so that no limit in it is lost",
  config,
  gap,
  fc.nat(),
  (value, between, at) => {
    const text = typed(value, between, (key) => key);
    expect(() => parseConfig(text.slice(0, 1 + (at % (text.length - 1))))).toThrow(BadConfig);
  },
);

const KEYS = ["agents", "wake", "descriptors", "overrides", "command", "bindings", "deniedCwd", "id", "__proto__"];
const { anything } = fc.letrec((tie) => ({
  anything: fc.oneof(
    { maxDepth: 4 },
    fc.jsonValue({ maxDepth: 0 }),
    fc.array(tie("anything"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom(...KEYS), tie("anything"), { maxKeys: 2 }),
  ),
}));

holds(
  "any text is a config, or is refused with the config's own error",
  fc.oneof(
    anything.map((value) => `${JSON.stringify(value)} // why`),
    fc.string(),
  ),
  (text) => {
    try {
      expect(parseConfig(text).agents.maxConcurrent).toBe(4);
    } catch (error) {
      if (!(error instanceof BadConfig)) throw error;
    }
  },
);

test("a file of comments sets nothing, and a Windows path with single backslashes is not misread", () => {
  expect(parseConfig("// nothing yet\n")).toEqual(parseConfig("{}"));
  expect(() => parseConfig('{"agents": {"deniedCwd": ["C:\\Users"]}}')).toThrow("In a Windows path");
});
