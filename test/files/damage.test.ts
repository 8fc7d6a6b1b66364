import { expect, test } from "bun:test";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { scratch, shell } from "../support/bus.ts";
import { newTeam } from "./support.ts";

const DAMAGE = {
  emptied: (path) => writeFileSync(path, ""),
  "filled with other bytes": (path) => writeFileSync(path, Buffer.from([0xc3, 0x28, 0, 0xff])),
  "turned into a folder": (path) => mkdirSync(join(path, "inside"), { recursive: true }),
};

/** Removes first, so that other names for the same file keep their content, as in a copy of the bus. */
function damage(path, how = "filled with other bytes") {
  rmSync(path, { force: true });
  DAMAGE[how](path);
}

test.each(Object.keys(DAMAGE))("mail still flows when any one file is %s, and doctor cures what it can", (how) => {
  const { root, web, api, path } = newTeam();
  web("send", "#team", "-s", "read");
  web("board", "team", "-m", "Decided");
  web("hold", "a.ts");
  api("answer", web("ask", "api", "-s", "Ready?").id, "-s", "Yes");
  web("ask", "api", "-s", "Open");
  api("recv");
  web("send", "#team", "-s", "unread");
  const claim = path("participants", "api", "claims", web("send", "api", "-s", "intact").id);
  const files = readdirSync(path(), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => !file.startsWith(path("participants", "api", "inbox")));
  expect(files.length).toBeGreaterThan(20);

  for (const file of [...files, claim, path("locks", "group-team"), join(root, "bus.json")].map((file) =>
    relative(root, file),
  )) {
    const copy = scratch();
    cpSync(root, copy, { recursive: true });
    damage(join(copy, file), how);
    const [reader, isGroup] = [shell(join(copy, "api")), file.endsWith("group.json")];
    const { messages, problems } = reader("recv");
    expect([file, messages.at(-1)?.subject, messages.some(({ subject }) => subject === "read")]).toEqual([
      file,
      "intact",
      false,
    ]);
    if (isGroup) expect(problems.join()).toContain("group.json is damaged");
    // Only a person can say who a group's members were.
    const { status, stdout } = reader.run("doctor", "--fix");
    expect([file, status, status ? stdout : ""]).toEqual([file, Number(isGroup), isGroup ? stdout : ""]);
    if (isGroup) continue;
    reader("send", "#team", "-s", "afterwards");
    expect([file, reader.subjects("--peer", "web").at(-1)]).toEqual([file, "afterwards"]);
  }
});

test("a damaged state, board or holds file is reported and never overwritten as if empty", () => {
  const { web, path } = newTeam();
  web("hold", "a.ts");
  const changes = [
    [path("participants", "web", "state.json"), "state", "--now", "testing"],
    [path("groups", "team", "board.md"), "board", "team", "-m", "More"],
    [path("holds", "holds.json"), "hold", "b.ts"],
  ];
  for (const [file, ...command] of changes) {
    damage(file);
    const before = readFileSync(file);
    expect(web.fails(...command)).toMatchObject({ code: "damaged", message: expect.stringContaining(file) });
    expect(readFileSync(file)).toEqual(before);
  }
  expect(web("list").participants).toMatchObject([
    { name: "api", phase: "idle" },
    { name: "web", problem: expect.any(String) },
  ]);
});

test("a group file that is written anew by hand gives each member what it had not read", () => {
  const { web, api, path } = newTeam();
  web("send", "#team", "-s", "cleaned");
  api("recv");
  web("gc", "--older-than", "0s");
  web("send", "#team", "-s", "read");
  api("recv");
  web("send", "#team", "-s", "unread");
  writeFileSync(path("groups", "team", "group.json"), '{"members": ["web", "API"]}');
  web("send", "#team", "-s", "later");
  expect(api.subjects()).toEqual(["unread", "later"]);
});

test("a broadcast deleted by hand hides no later one, from a member who is ahead or behind", () => {
  const { web, api, ops, path } = newTeam("ops");
  for (const subject of ["1", "2", "3", "4"]) web("send", "#team", "-s", subject);
  api("recv");
  for (const number of ["1", "3"]) rmSync(path("groups", "team", "order", number));
  web("send", "#team", "-s", "5");
  expect(api.subjects()).toEqual(["5"]);
  expect(ops.subjects()).toEqual(["2", "4", "5"]);
  web("doctor", "--fix");
  expect(api.subjects()).toEqual([]);
  expect(ops.subjects()).toEqual(["1", "3"]);
});

test("a copy made during traffic skips nothing, although its cursor is ahead of its broadcasts", () => {
  const { root, web, api, path } = newTeam();
  const copy = scratch();
  web("send", "#team", "-s", "before");
  cpSync(root, copy, { recursive: true });
  web("send", "#team", "-s", "during");
  api("recv");
  cpSync(path("participants"), join(copy, ".agent-bus", "participants"), { recursive: true });
  for (const subject of ["after", "and after"]) shell(join(copy, "web"))("send", "#team", "-s", subject);
  expect(shell(join(copy, "api")).subjects()).toEqual(["after", "and after"]);
});

test("a damaged answer is restored from the asker's copy, and the ask takes no second one", () => {
  const { web, api, path } = newTeam();
  const { id } = web("ask", "api", "-s", "Ready?");
  api("answer", id, "-s", "Yes");
  damage(path("answers", `${id}.json`));
  expect(web.fails("wait", id).code).toBe("damaged");
  expect(api.fails("answer", id, "-s", "No").code).toBe("already_answered");
  expect(web("wait", id).answer.subject).toBe("Yes");
});
