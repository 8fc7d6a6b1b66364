import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { formatEntry, parseBoard } from "../../src/bus/groups/board.ts";
import { overlappingPairs, overlaps } from "../../src/bus/holds/overlap.ts";
import { findId, firstIdAt, ID_PATTERN, newId, timeOfId } from "../../src/bus/mail/ids.ts";
import { compose, parseMessage } from "../../src/bus/mail/message.ts";
import { fold, isAddress, isName, nameFrom } from "../../src/bus/participants/names.ts";
import { linesBackward, linesForward, textLines } from "../../src/disk/lines.ts";
import { parseCard } from "../../src/disk/owner.ts";
import { decodeText, formatJson, parseEditedObject } from "../../src/disk/text.ts";
import { BusError } from "../../src/errors.ts";
import { scanArguments } from "../../src/faces/cli/arguments.ts";
import { SHELLS, splitLine } from "../../src/faces/cli/completion/shells.ts";
import { lineSplitter } from "../../src/line-splitter.ts";
import { parsePs } from "../../src/system/processes/macos.ts";
import { oneLine, printable } from "../../src/text.ts";
import { scratch } from "../support/bus.ts";

const holds = (name, ...parts) => test(name, () => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 }));

/** Any characters, with a liking for those that mean something to one of our formats. */
const TRICKY = [
  "\n",
  "\r",
  "\r\n",
  " ",
  "  ",
  "- ",
  " · ",
  "**",
  " — ",
  "# ",
  "<!--",
  "-->",
  "\u001b[2J",
  "\u009b",
  "\u202e",
  "\u2028",
  "\0",
  '"',
  "'",
  "\\",
  "//",
  "/*",
  ",}",
  "..",
  "/",
  "@",
  "=",
  "-",
  "--",
];
const text = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...TRICKY),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
    fc.constantFrom("a", "B", "é", "字"),
  ),
  maxLength: 30,
  size: "max",
});
const name = text.map(nameFrom);
const stored = text.map((typed) => printable(typed).trim()).filter(Boolean);

holds(
  "a board gives back each entry, and no text forges one",
  fc.array(fc.record({ from: name, text: stored })),
  fc.constantFrom("\n", "\r\n"),
  (written, newline) => {
    const entries = written.map((entry) => ({ ...entry, at: "2030-01-01T00:00:00.000Z", kind: "note" }));
    const path = join(scratch(), "board.md");
    writeFileSync(path, `# team\n\n${entries.map(formatEntry).join("")}`.replaceAll("\n", newline));
    expect([...parseBoard(textLines(path))]).toEqual(entries);
  },
);

holds("a message comes back as it was written", name, stored, text, (from, subject, body) => {
  const message = compose({ kind: "announce", from, to: { direct: from } }, { subject, body });
  expect(parseMessage(formatJson(message), "test")).toEqual(message);
});

const sound = compose({ kind: "ask", from: "web", to: { direct: "api" }, ttlMs: 1 }, { subject: "Why?" });

holds(
  "a message with any field changed is refused, or names no path outside the bus",
  fc.constantFrom(...Object.keys(sound)),
  fc.oneof(fc.jsonValue(), text, fc.record({ direct: text })),
  (field, value) => {
    try {
      const { id, from, to } = parseMessage(JSON.stringify({ ...sound, [field]: value }), "test");
      for (const part of [id, from, to.direct ?? to.group]) expect(part).toMatch(/^[^./\\\0][^/\\\0]*$/);
    } catch (error) {
      if (!(error instanceof BusError)) throw error;
    }
  },
);

holds("a message or lock that is cut short is damaged, never empty", fc.nat(), (at) => {
  const cutShort = (value) => JSON.stringify(value).slice(0, at % JSON.stringify(value).length);
  expect(() => parseMessage(cutShort(sound), "test")).toThrow(/damaged/);
  expect(parseCard(cutShort({ token: "0123456789", space: "here", pid: 1, start: "", at: 0 }))).toBeUndefined();
});

holds(
  "ids rise however the clock moves, and can be found in a path",
  fc.array(fc.integer({ min: 0, max: 3_000 }), { minLength: 1 }),
  (offsets) => {
    const ids = offsets.map((offset) => newId(Date.now() - offset));
    expect(ids).toEqual([...new Set(ids)].sort());
    for (const id of ids) {
      expect(id).toMatch(ID_PATTERN);
      expect(findId(`inbox/${id.toUpperCase()}.json`)).toBe(id);
      expect(firstIdAt(timeOfId(id))).toBe(id.slice(0, 15));
    }
  },
);

holds("only an id has a time, so gc takes no other file for an old one", text, (typed) => {
  expect(timeOfId(`${typed}.json`)).toBeNaN();
});

holds("any text makes a valid name, and no address leaves its folder", text, (typed) => {
  expect(isName(nameFrom(typed))).toBe(true);
  if (isAddress(typed)) expect(basename(join("/bus", typed))).toBe(typed);
});

holds("a name matches itself in any case and Unicode form", name, (typed) => {
  for (const form of [typed.toLowerCase(), typed.normalize("NFD"), fold(typed)]) expect(fold(form)).toBe(fold(typed));
});

holds("text decodes the same from each encoding that editors save", text, (typed) => {
  const marked = `\ufeff${typed}`;
  for (const bytes of [Buffer.from(marked), Buffer.from(marked, "utf16le"), Buffer.from(marked, "utf16le").swap16()])
    expect(decodeText(bytes)).toBe(typed);
});

holds(
  "comments, trailing commas and capital keys leave an edited file's values alone",
  fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), text, { noNullPrototype: true }),
  (fields) => {
    const lines = Object.entries(fields).map(
      ([key, value]) => `"${key.toUpperCase()}": ${JSON.stringify(value)}, // why\r\n`,
    );
    expect(parseEditedObject(`/* mine */\n{\n${lines.join("\n")}}`)).toEqual(fields);
  },
);

holds("shown text has no control character, and one line stays one", text, (typed) => {
  expect(printable(typed).replace(/[\n\t]/g, "")).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
  expect(oneLine(typed)).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
});

const line = fc
  .tuple(text, fc.constantFrom(0, 1, 1, 1, 400, 2_000))
  .map(([typed, times]) => typed.replaceAll("\n", "").repeat(times));
const logFile = join(scratch(), "log");

holds(
  "a log reads the same from either end, without its unfinished last line",
  fc.array(line),
  line,
  (lines, unfinished) => {
    writeFileSync(logFile, [...lines, unfinished].join("\n"));
    const forward = [...linesForward(logFile)];
    expect(forward.map(({ text }) => text)).toEqual(lines);
    expect([...linesBackward(logFile)].reverse()).toEqual(forward);
    expect([...linesForward(logFile, forward[0]?.end)]).toEqual(forward.slice(1));
  },
);

holds(
  "a stream gives the same lines wherever its chunks end, and each that is too long once as undefined",
  fc.array(text.map((typed) => typed.replaceAll("\n", ""))),
  fc.integer({ min: 1, max: 20 }),
  (lines, size) => {
    const [bytes, found] = [Buffer.from(lines.map((line) => `${line}\n`).join("")), []];
    const feed = lineSplitter(20, (line) => found.push(line));
    for (let start = 0; start < bytes.length; start += size) feed(bytes.subarray(start, start + size));
    feed();
    expect(found).toStrictEqual(lines.map((line) => (Buffer.byteLength(line) > 20 ? undefined : line)));
  },
);

const FLAG = { field: "why", name: "why", short: "w", type: "array", description: "" };
const spelling = fc.constantFrom(
  (value) => ["--why", value],
  (value) => ["-w", value],
  (value) => [`--why=${value}`],
);

holds(
  "a flag's value and the words after -- arrive whatever they look like",
  fc.array(fc.tuple(spelling, fc.oneof(text, fc.constantFrom("--json", "--", "-w")))),
  fc.array(text),
  (flags, words) => {
    const scanned = scanArguments([...flags.flatMap(([spell, value]) => spell(value)), "--", ...words], [FLAG]);
    expect([scanned.problem, scanned.values.get(FLAG) ?? [], scanned.words]).toEqual([
      undefined,
      flags.map(([, value]) => value),
      words,
    ]);
  },
);

holds("completion splits a quoted command line into its words", fc.array(text, { minLength: 1 }), (words) => {
  const typed = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  expect(splitLine(typed, SHELLS.bash).words).toEqual(words);
});

holds(
  "each row of ps gives its process, whatever the command",
  fc.array(fc.tuple(fc.nat(), fc.nat(), text)),
  (rows) => {
    const output = rows.map(
      ([pid, parent, command]) => ` ${pid} ${parent} 1 Ss Sat Jan  2 10:00:00 2027 x${oneLine(command)}\n`,
    );
    expect(parsePs(output.join("")).map(({ pid, parent }) => [pid, parent])).toEqual(
      rows.map(([pid, parent]) => [pid, parent]),
    );
  },
);

const steps = fc.array(fc.constantFrom("a", "ab", "b.ts", "a.ts"), { minLength: 1, maxLength: 4 });
const blurs = fc.array(
  fc.constantFrom(
    (step) => step,
    () => "*",
    () => "**",
    (step) => `${step[0]}*`,
    (step) => `{x,${step}}`,
    (step) => `?${step.slice(1)}`,
  ),
  { minLength: 4, maxLength: 4 },
);

holds("two globs that match one file are found to overlap", steps, blurs, blurs, (path, first, second) => {
  const glob = (blurs) => ({ path: path.map((step, index) => blurs[index](step)).join("/"), kind: "glob", repo: null });
  expect(overlaps(glob(first), { path: path.join("/"), kind: "file", repo: null })).toBe(true);
  expect(overlaps(glob(first), glob(second))).toBe(true);
});

const places = fc.array(
  fc.oneof(
    fc.record({
      path: fc.oneof(
        fc.constantFrom(".", "..", "../a", "../../b.ts", "/a", "/a/ab"),
        steps.map((path) => path.join("/")),
      ),
      kind: fc.constantFrom("file", "folder"),
    }),
    fc.tuple(fc.constantFrom("", "", "a/", "../", "/a/"), steps, blurs).map(([start, path, blurs]) => ({
      path: start + path.map((step, index) => blurs[index](step)).join("/"),
      kind: "glob",
    })),
  ),
  { maxLength: 12 },
);

holds("comparing only the places that begin alike finds what comparing all would", places, places, (wanted, held) => {
  const all = wanted.flatMap((place) => held.filter((hold) => overlaps(place, hold)).map((hold) => [place, hold]));
  expect(overlappingPairs(wanted, held)).toEqual(all);
});
