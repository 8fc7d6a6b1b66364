import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { RELEASED } from "../../scripts/released.ts";
import { formatEntry } from "../../src/bus/groups/board.ts";
import { listUnread, summariseUnread } from "../../src/bus/mail/unread.ts";
import { openBus } from "../../src/config/which-bus.ts";
import * as library from "../../src/index.ts";
import { describeRecipient } from "../../src/operations/mail/recipient-outcome.ts";
import { context, hooks, participant } from "../hosts/support.ts";
import { environment, newBus, scratch } from "../support/bus.ts";

const NAMES = ["web", "api", "docs"];
const times = (count) => Array.from({ length: count }, (_, index) => index);

function withTeam(root) {
  for (const name of NAMES) library.ensureParticipant(root, name);
  library.createGroup(root, "team");
  library.addMember(root, "team", ...NAMES);
  return root;
}

function broadcast(root, from, count) {
  for (const index of times(count)) library.sendAnnounce(root, from, "#team", { subject: `From ${from} ${index}` });
}

test("a summary counts what a full listing finds, whatever was sent, read, lost or damaged", () => {
  const name = fc.constantFrom(...NAMES);
  const inTeam = (root, ...parts) => join(root, ".agent-bus", "groups", "team", ...parts);
  const step = fc.oneof(
    fc.tuple(name, fc.integer({ min: 1, max: 9 })).map(
      ([from, count]) =>
        (root) =>
          broadcast(root, from, count),
    ),
    name.map((to) => (root) => library.sendAnnounce(root, to === "web" ? "api" : "web", to, { subject: "Direct" })),
    name.map((reader) => (root) => library.collect(root, reader, { limit: 2 })),
    name.map((who) => (root) => rmSync(join(root, ".agent-bus", "participants", who, "cursors.json"), { force: true })),
    fc.constant((root) => rmSync(inTeam(root, "senders"), { force: true })),
    // As the cache cannot know of a broadcast that was deleted by hand, it goes too.
    fc.nat(12).map((number) => (root) => {
      for (const path of [inTeam(root, "order", String(number)), inTeam(root, "senders")])
        rmSync(path, { force: true });
    }),
  );
  const agrees = (steps) => {
    const root = withTeam(library.initBus(scratch()));
    for (const step of steps) step(root);
    const bus = openBus(root);
    for (const name of NAMES) {
      const [reader, all] = [{ name, marking: "archive" }, [...listUnread(bus, name)]];
      expect(summariseUnread(bus, reader)).toEqual({ count: all.length, newest: all, hasOlder: false });
      const { count, newest } = summariseUnread(bus, reader, undefined, 2);
      expect([count, newest.slice(-2)]).toEqual([all.length, all.slice(-2)]);
    }
  };
  fc.assert(fc.property(fc.array(step, { minLength: 4, maxLength: 10 }), agrees), { seed: 1, numRuns: 25 });
});

test("a session behind a long backlog is told its size once, and then only of what is new", () => {
  const { root, web, api, path } = newBus("web", "api");
  broadcast(withTeam(root), "api", 300);
  const hook = hooks(web.cwd, "one");
  expect(context(hook("SessionStart"))).toContain("- and 296 more");
  expect(hook("PostToolUse")).toBeUndefined();
  api("send", "#team", "-s", "The latest");
  expect(context(hook("PostToolUse")).match(/^- .*/gm)).toEqual([expect.stringContaining("The latest")]);
  // This moves them all to the inbox, where they are no news.
  expect(web.subjects("--limit", "1")).toEqual(["From api 0"]);
  expect(hook("PostToolUse")).toBeUndefined();
  expect(participant(web, "web").unread).toBe(300);
  expect(JSON.parse(readFileSync(path("participants", "web", "seat.json"), "utf8")).shown).toHaveLength(100);
});

test("members that send and never read keep their backlog out of their inboxes", () => {
  const { root, top, path } = newBus();
  withTeam(root);
  for (const _ of times(20)) for (const name of NAMES) broadcast(root, name, 1);
  expect(top("list").participants.map(({ unread }) => unread)).toEqual([40, 40, 40]);
  expect(NAMES.flatMap((name) => readdirSync(path("participants", name, "inbox")))).toEqual([]);
});

test.skipIf(!RELEASED)("broadcasts from both releases are counted alike by both", () => {
  const { root, top } = newBus();
  withTeam(root);
  const old = (...args) =>
    JSON.parse(Bun.spawnSync([RELEASED, "--json", ...args], { cwd: root, env: environment() }).stdout.toString());
  for (const from of ["web", "api", "api"]) {
    broadcast(root, from, 2);
    old("send", "#team", "-s", "Old", "--peer", from);
  }
  for (const release of [top, old]) expect(release("list").participants.map(({ unread }) => unread)).toEqual([3, 9, 6]);
  expect(old("doctor").checks.filter(({ status }) => status !== "ok")).toEqual([]);
});

test("in a large team a session keeps its seat, is told of the others, and is forgotten once its host is gone", () => {
  const { root, web, api, path } = newBus("web", "api");
  for (const index of times(60)) library.ensureParticipant(root, `agent-${index}`);
  hooks(api.cwd, "other")("SessionStart");
  const greeting = context(hooks(web.cwd, "one")("SessionStart"));
  expect(greeting).toMatch(/You are web .*\nAlso here: api \(claude\), .* and at least \d+ more\./);
  hooks(web.cwd, "one")("SessionEnd");
  expect(context(hooks(web.cwd, "two")("SessionStart", { source: "clear" }))).toContain("You are web ");
  const seat = path("participants", "web", "seat.json");
  expect(JSON.parse(readFileSync(seat, "utf8")).sessions).toEqual(["one", "two"]);

  hooks(web.cwd, "two")("SessionEnd");
  const ended = JSON.parse(readFileSync(seat, "utf8"));
  writeFileSync(seat, JSON.stringify({ ...ended, process: { ...ended.process, pid: Bun.spawnSync(["true"]).pid } }));
  hooks(api.cwd, "other")("SessionStart");
  expect(readdirSync(path("seated"))).toEqual(["api"]);
});

test("a board of many blocks reads the same in every form that an editor saves", () => {
  const { root, top, path } = newBus();
  withTeam(root);
  const entries = times(3_000).map((index) => ({
    at: "2030-01-01T00:00:00.000Z",
    from: "web",
    kind: "note",
    text: `结论 🙂 ${index}\n${"x".repeat(index % 7)}second line`,
  }));
  const text = `# team\n\n${entries.map(formatEntry).join("")}`;
  for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${text}`, "utf16le")]) {
    writeFileSync(path("groups", "team", "board.md"), saved);
    expect(top("board", "team").entries).toEqual(entries);
  }
});

test("a sender is not told that its message waits when a reader has taken it and gone", () => {
  const { root, web, api } = newBus("web", "api");
  const { id } = web("send", "api", "-s", "Quick");
  const describe = () => describeRecipient("api", id, { bus: () => openBus(root) });
  expect(describe()).toContain("the message is waiting");
  api("recv");
  expect(describe()).toBe("api has received it.");
});
