import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../src/bus/mail/ids.ts";
import { newTeam, snapshot } from "../files/support.ts";
import { environment, PROJECT } from "../support/bus.ts";

const DAY = 86_400_000;

/** Runs library calls in a process whose clock is 40 days behind. */
function longAgo(root, calls) {
  const script = `
    import { setSystemTime } from "bun:test";
    import * as bus from ${JSON.stringify(join(PROJECT, "src", "index.ts"))};
    setSystemTime(new Date(Date.now() - ${40 * DAY}));
    console.log(JSON.stringify((${calls})(bus, ${JSON.stringify(root)}) ?? null));`;
  const { stdout, stderr } = spawnSync(process.execPath, ["-e", script], { env: environment(), encoding: "utf8" });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

test("gc removes what is old and read, and nothing unread, open or recent", () => {
  const { root, web, api, ops, path } = newTeam("ops");
  const { open, answered } = longAgo(root, (bus, root) => {
    const note = bus.sendAnnounce(root, "web", "api", { subject: "old note" });
    bus.sendAnnounce(root, "web", "api", { subject: "old reply", replyTo: note.id });
    bus.sendAnnounce(root, "web", "#team", { subject: "read by all" });
    bus.sendAsk(root, "web", "api", { subject: "lapsed" });
    bus.sendAnswer(root, "api", bus.sendAsk(root, "web", "api", { subject: "closed" }).id, { subject: "read answer" });
    for (const name of ["web", "ops"]) bus.collect(root, name);
    const answered = bus.sendAsk(root, "web", "api", { subject: "answered" }).id;
    bus.sendAnswer(root, "api", answered, { subject: "unread answer" });
    const open = bus.sendAsk(root, "web", "api", { subject: "open", ttlHours: 10_000 }).id;
    bus.sendAnnounce(root, "web", "#team", { subject: "read by api alone" });
    bus.collect(root, "api");
    bus.sendAnnounce(root, "web", "ops", { subject: "unread note" });
    bus.deleteGroup(root, bus.createGroup(root, "gone").name);
    return { open, answered };
  });
  web("send", "api", "-s", "recent");
  api("recv");

  const before = snapshot(root);
  const planned = web("gc", "--dry-run").removed;
  expect(snapshot(root)).toEqual(before);
  // The note, the reply, two copies of the broadcast, two asks and an answer.
  expect(planned).toMatchObject({ messages: 7, broadcasts: 1, groups: 1, logs: 1 });
  expect(web("gc").removed).toEqual(planned);

  const left = web("search", "e", "--limit", "100").messages.map(({ subject }) => subject);
  expect(left.sort()).toEqual(["answered", "open", "read by api alone", "recent", "unread answer", "unread note"]);
  for (const folder of [["replies"], ["deleted"]]) expect(readdirSync(path(...folder))).toEqual([]);
  expect(readdirSync(path("participants", "web", "asks"))).toHaveLength(1);
  for (const name of ["api", "ops"]) rmSync(path("participants", name, "cursors.json"));
  expect([web.subjects(), api.subjects(), ops.subjects()]).toEqual([
    ["unread answer"],
    [],
    ["read by api alone", "unread note"],
  ]);
  expect(api.fails("answer", answered, "-s", "again").code).toBe("already_answered");
  api("answer", open, "-s", "at last");
  expect(web("wait", open).answer.subject).toBe("at last");
});

test("a group whose broadcasts were all removed goes on, for old members and new", () => {
  const { top, web, api } = newTeam();
  web("send", "#team", "-s", "first");
  api("recv");
  expect(web("gc", "--older-than", "0s").removed).toMatchObject({ broadcasts: 1, messages: 1 });
  top("join", "ops");
  web("group", "add", "team", "ops");
  web("send", "#team", "-s", "second");
  expect([api.subjects(), top.subjects()]).toEqual([["second"], ["second"]]);
});

test("a member who has left keeps its broadcasts until it returns", () => {
  const { web, api } = newTeam();
  web("send", "#team", "-s", "while away");
  api("leave");
  expect(web("gc", "--older-than", "0s").removed.broadcasts).toBe(0);
  api("join", "api");
  expect(api.subjects()).toEqual(["while away"]);
});

test("old file times make nothing old", () => {
  const { web, api, path } = newTeam();
  web("send", "#team", "-s", "today");
  api("recv");
  for (const file of readdirSync(path(), { recursive: true })) utimesSync(path(file), 0, 0);
  expect(Object.values(web("gc").removed).filter(Boolean)).toEqual([]);
});

test.if(process.platform === "linux")(
  "gc clears up after a killed reader, and keeps the redelivered mark",
  async () => {
    const { web, api, path } = newTeam();
    web("send", "api", "-s", "interrupted");
    const reader = api.start("watch", "--exec", "kill -9 $PPID");
    await reader.done;
    expect(web("gc").removed.leftovers).toBeGreaterThan(0);
    expect(readdirSync(path("tmp"))).toEqual([]);
    expect(api("recv").messages).toMatchObject([{ subject: "interrupted", redelivered: true }]);
  },
);

test("gc leaves a file that just came from another site, however long ago its message was sent", () => {
  const { web, path } = newTeam();
  const folder = path("files", newId(Date.now() - 40 * DAY));
  mkdirSync(folder, { recursive: true });
  expect(web("gc").removed.files).toBe(0);
  utimesSync(folder, new Date(Date.now() - DAY), new Date(Date.now() - DAY));
  expect(web("gc").removed.files).toBe(1);
});
