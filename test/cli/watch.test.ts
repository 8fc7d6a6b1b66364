import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, until } from "../support/bus.ts";

const lines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const onPosix = test.skipIf(process.platform === "win32");

async function watchTwo(...flags) {
  const { web, api } = newBus("web", "api");
  web("send", "api", "-s", "Early");
  const watcher = api.start("watch", "--json", ...flags);
  await until(() => lines(watcher.output()).length === 1);
  web("group", "create", "team");
  web("group", "add", "team", "web", "api");
  web("send", "#team", "-s", "Late");
  await until(() => lines(watcher.output()).length === 2);
  if (flags.length === 0) await until(() => api("list").participants[0].unread === 0);
  watcher.kill();
  expect(lines((await watcher.done).stdout).map(({ subject }) => subject)).toEqual(["Early", "Late"]);
  return api.subjects();
}

test("watch prints each message as it comes, and marks it read", async () => {
  expect(await watchTwo()).toEqual([]);
});

test("watch --keep prints each message once, and leaves it unread", async () => {
  expect(await watchTwo("--keep")).toEqual(["Early", "Late"]);
});

onPosix("watch --exec retries in order, and passes the message on stdin", async () => {
  const { web, api } = newBus("web", "api");
  for (const subject of ["$(exit 1)", "Second"]) web("send", "api", "-s", subject);
  const watcher = api.start(
    "watch",
    "--exec",
    '[ -e tried ] || { : > tried; exit 1; }; IFS= read -r line; printf "%s\\n" "$line" >> got',
  );
  const got = join(api.cwd, "got");
  await until(() => existsSync(got) && api("list").participants[0].unread === 0);
  watcher.kill();
  expect(lines(readFileSync(got, "utf8")).map(({ subject }) => subject)).toEqual(["$(exit 1)", "Second"]);
});

test("watch --exec exits 1 when the command keeps failing, and leaves the mail unread", () => {
  const { web, api } = newBus("web", "api");
  for (const subject of ["First", "Second"]) web("send", "api", "-s", subject);
  expect(api.fails("watch", "--exec", "exit 3").message).toContain("exit 3");
  expect(api.subjects()).toEqual(["First", "Second"]);
});

test("log --follow prints events as they happen", async () => {
  const { web } = newBus("web", "api");
  const follower = web.start("log", "--follow", "--json", "--limit", "1");
  await until(() => lines(follower.output()).length === 1);
  const { id } = web("send", "api", "-s", "x");
  await until(() => lines(follower.output()).length === 2);
  follower.kill();
  expect(lines(follower.output())[1]).toMatchObject({ op: "send", id });
});

onPosix("watch --keep shows the messages that their agent read first", async () => {
  const { web, api } = newBus("web", "api");
  web("group", "create", "team");
  web("group", "add", "team", "web", "api");
  web("send", "api", "-s", "Read before");
  api("recv");
  web("send", "api", "-s", "Early");
  const watcher = api.start("watch", "--keep", "--json");
  await until(() => lines(watcher.output()).length === 1);
  expect(web("list").participants[0].online).toBe(false);
  watcher.kill("SIGSTOP");
  web("send", "api", "-s", "Direct");
  web("send", "#team", "-s", "To all");
  api("recv");
  web("send", "api", "-s", "Unread");
  watcher.kill("SIGCONT");
  await until(() => watcher.output().includes("Unread"));
  watcher.kill();
  const shown = lines((await watcher.done).stdout).map(({ subject }) => subject);
  expect(shown).toEqual(["Early", "Direct", "To all", "Unread"]);
});

for (const waiting of [["watch"], ["recv", "--wait", "60s"], ["ask", "web", "-s", "Ready?", "--wait", "60s"]]) {
  test(`whoever is in ${waiting[0]} is online, and senders are told so`, async () => {
    const { web, api } = newBus("web", "api");
    const waiter = api.start(...waiting);
    await until(() => web("list").participants[0].online);
    expect(web("send", "api", "-s", "x").delivery).not.toContain("not running");
    waiter.kill();
    await waiter.done;
    expect(web("send", "api", "-s", "y").delivery).toContain("not running");
  });

  onPosix(`Ctrl-C in ${waiting[0]} leaves nothing behind`, async () => {
    const { web, api, path } = newBus("web", "api");
    const waiter = api.start(...waiting);
    await until(() => web("list").participants[0].online);
    waiter.kill("SIGINT");
    await waiter.done;
    expect(readdirSync(path("tmp"))).toEqual([]);
  });
}
