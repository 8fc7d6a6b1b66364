import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, scratch, shell } from "../support/bus.ts";
import { newTeam } from "./support.ts";

const crlf = (text) => text.replaceAll("\n", "\r\n");
const isJson = (text) => text.startsWith("{");
const SAVED = {
  "with a BOM": (text) => `\ufeff${text}`,
  "by PowerShell, as UTF-16 with CRLF": (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
  "with CRLF": crlf,
  "with blank lines": (text, file) => (file === "body.txt" ? text : `\n${text.replaceAll("\n", "\n\n")}`),
  "in another letter case": (text, file) =>
    file === ".bus-peer"
      ? text.toUpperCase()
      : isJson(text)
        ? text.replace(/^ {2}"\w+":|"idle"/gm, (word) => word.toUpperCase())
        : text,
};

test.each(Object.keys(SAVED))("files saved %s give the same result", (how) => {
  const { root, web, api, path } = newTeam();
  web("state", "--role", "前端");
  web("board", "team", "-m", "Times are in ms ✓");
  writeFileSync(join(web.cwd, "body.txt"), "Line one\n第二行\n");
  const look = () => [web("whoami"), web("state"), web("group", "show", "team"), web("board", "team")];
  const before = look();
  const files = [
    [root, "bus.json"],
    [web.cwd, ".bus-peer"],
    [web.cwd, "body.txt"],
    [path("participants", "web"), "state.json"],
    [path("groups", "team"), "group.json"],
    [path("groups", "team"), "board.md"],
  ];
  for (const [folder, file] of files)
    writeFileSync(join(folder, file), SAVED[how](readFileSync(join(folder, file), "utf8"), file));

  expect(look()).toEqual(before);
  web("send", "#team", "-s", "Notes", "--body-file", "body.txt");
  expect(api("recv").messages).toMatchObject([{ from: "web", body: "Line one\n第二行\n" }]);
  web("board", "team", "-m", "Second");
  expect(web("board", "team").entries.map(({ text }) => text)).toEqual(["Times are in ms ✓", "Second"]);
  expect(web("doctor").checks.filter(({ status }) => status !== "ok" && status !== "warn")).toEqual([]);
});

test("a body file in a legacy encoding is refused, with the cause", () => {
  const { web } = newBus("web");
  writeFileSync(join(web.cwd, "body.txt"), Buffer.from("café", "latin1"));
  expect(web.fails("send", "web", "-s", "x", "--body-file", "body.txt").message).toContain("Save it as UTF-8");
});

test(".DS_Store and editor backups are ignored in every folder of the bus", () => {
  const { web, api, path } = newTeam();
  web("send", "#team", "-s", "read");
  api("answer", web("ask", "api", "-s", "Ready?").id, "-s", "Yes");
  api("recv");
  const { id } = web("send", "api", "-s", "unread");
  const folders = readdirSync(path(), { recursive: true, withFileTypes: true }).filter((entry) => entry.isDirectory());
  for (const folder of [path(), ...folders.map(({ parentPath, name }) => join(parentPath, name))])
    for (const junk of [
      ".DS_Store",
      "Thumbs.db",
      `._${id}.json`,
      `${id}.json~`,
      `.${id}.json.swp`,
      `#${id}.json#`,
      "state.json.bak",
      "2~",
    ])
      writeFileSync(join(folder, junk), "\0junk");

  expect(web("list").participants.map(({ name, unread }) => [name, unread])).toEqual([
    ["api", 1],
    ["web", 1],
  ]);
  expect(api("recv")).toMatchObject({ messages: [{ subject: "unread" }], remaining: 0 });
  const ours = ["layout", "participants", "groups", "mail", "locks", "quarantine"];
  expect(
    web.run("--json", "doctor").json.checks.filter(({ name, status }) => ours.includes(name) && status !== "ok"),
  ).toEqual([]);
  expect(web("gc", "--older-than", "0s").problems).toBeUndefined();
  expect(web("search", "Ready").messages).toHaveLength(1);
});

test("another program's bus.json is not taken for a bus, and is not overwritten", () => {
  const timetable = '{"name": "Line 42", "stops": ["Harbour"]}';
  const { web } = newBus("web");
  const [below, elsewhere] = [join(web.cwd, "transit"), scratch()];
  mkdirSync(below);
  for (const folder of [below, elsewhere]) writeFileSync(join(folder, "bus.json"), timetable);
  expect(shell(below)("whoami")).toEqual(web("whoami"));
  expect(shell(elsewhere).fails("list").code).toBe("no_bus");
  expect(shell(elsewhere).fails("init").code).toBe("not_a_bus");
  expect(readdirSync(elsewhere)).toEqual(["bus.json"]);
  expect(readFileSync(join(elsewhere, "bus.json"), "utf8")).toBe(timetable);
});
