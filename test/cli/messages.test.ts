import { expect, test } from "bun:test";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, run, start, until } from "../support/bus.ts";

test("a message has the original's eleven fields, and is read once", () => {
  const { web, api, path } = newBus("web", "api");
  const sent = web("send", "API", "-s", " 接口字段改了 ", "-b", "毫秒");
  const stored = JSON.parse(readFileSync(path("participants", "api", "inbox", `${sent.id}.json`), "utf8"));
  expect(Object.keys(stored).join(" ")).toBe(
    "v id kind from to subject body in_reply_to artifact created_at expires_at",
  );
  expect(stored).toMatchObject({ from: "web", to: { direct: "api" }, subject: "接口字段改了" });
  expect(api("recv")).toEqual({ peer: "api", messages: [stored], expired: [], remaining: 0 });
  expect(api("recv")).toEqual({ peer: "api", messages: [], expired: [], remaining: 0 });
});

test("a send to someone who is not running says that the message is waiting", () => {
  expect(newBus("web", "api").web.run("send", "api", "-s", "x").stdout).toContain("waiting");
});

test("looking consumes nothing, and a limit leaves the rest", () => {
  const { web, api } = newBus("web", "api");
  const [first] = ["1", "2", "3"].map((subject) => web("send", "api", "-s", subject));
  for (const look of [["recv", "--keep"], ["list"], ["log"], ["show", first.id], ["pending"], ["search", "1"]])
    api(...look);
  expect(api.run("recv", "--help").stdout).toContain("--keep");
  expect(api("recv", "--limit", "2")).toMatchObject({ messages: [{ subject: "1" }, { subject: "2" }], remaining: 1 });
  expect(api.subjects()).toEqual(["3"]);
});

test("a 1 MB body on stdin arrives byte for byte", () => {
  const { web, api } = newBus("web", "api");
  const body = "`rm -rf` $(x) 中文 😀\r\n\\n\t\"'".repeat(30_000);
  expect(run(web.cwd, ["send", "api", "-s", "big", "-b", "-"], { input: body }).status).toBe(0);
  expect(api("recv").messages[0].body).toBe(body);
});

test.if(existsSync("/dev/full"))("messages that could not be printed come on the next recv", () => {
  const { web, api } = newBus("web", "api");
  web("send", "api", "-s", "Keep me");
  const full = openSync("/dev/full", "w");
  expect(run(api.cwd, ["recv"], { stdio: ["ignore", full, "pipe"] }).status).toBe(1);
  closeSync(full);
  expect(api.subjects()).toEqual(["Keep me"]);
});

test("a message comes again, marked, when its reader dies before printing it", async () => {
  const { web, api, path } = newBus("web", "api");
  run(web.cwd, ["send", "api", "-s", "big", "-b", "-"], { input: "x".repeat(8_000_000) });
  // Nobody drains the pipe, so the reader stalls with the message claimed.
  const reader = start(api.cwd, ["recv"], { collect: false });
  const claims = path("participants", "api", "claims");
  await until(() => existsSync(claims) && readdirSync(claims).length > 0);
  expect(api.subjects()).toEqual([]);
  reader.kill("SIGKILL");
  await reader.done;
  expect(api("recv").messages).toMatchObject([{ subject: "big", redelivered: true }]);
  expect(api.subjects()).toEqual([]);
});

test("recv checks a delivered file against its sha256", () => {
  const { web, api } = newBus("web", "api");
  for (const name of ["same", "changed", "gone"]) {
    writeFileSync(join(web.cwd, name), "abc");
    web("deliver", "api", "--file", name);
  }
  writeFileSync(join(web.cwd, "changed"), "abd");
  rmSync(join(web.cwd, "gone"));
  const artifacts = api("recv").messages.map(({ artifact }) => artifact);
  expect(artifacts.map(({ status }) => status)).toEqual(["ok", "changed", "missing"]);
  expect(artifacts[0]).toMatchObject({
    path: "web/same",
    bytes: 3,
    sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
  });
  expect(web.fails("deliver", "api", "--file", ".").code).toBe("not_a_file");
});

test("a damaged file is set aside, one of unknown version is left alone, and the rest arrive", () => {
  const { web, api, path } = newBus("web", "api");
  const inbox = (file) => path("participants", "api", "inbox", file);
  for (const [index, text] of ["{}", "", '{"v": 1, "id'].entries())
    writeFileSync(inbox(`20200101T000000Z-0000000${index}.json`), text);
  writeFileSync(inbox("20200101T000000Z-00000009.json"), '{"v": 2}');
  web("send", "api", "-s", "Good");
  const mail = api("recv");
  expect(mail.messages).toMatchObject([{ subject: "Good" }]);
  expect(mail.problems).toHaveLength(4);
  expect(readdirSync(inbox(""))).toEqual(["20200101T000000Z-00000009.json"]);
  expect(readdirSync(path("quarantine", "api"))).toHaveLength(3);
});

test("show gives the thread and the readers; search and log look back", () => {
  const { web, api } = newBus("web", "api");
  const first = web("send", "api", "-s", "Schema", "-b", 'Use "createdAt"');
  const reply = api("send", "web", "-s", "Why?", "--reply-to", first.id);
  const last = web("send", "api", "-s", "Because", "--reply-to", reply.id);
  api("recv", "--limit", "1");
  expect(web("show", reply.id)).toMatchObject({
    thread: [{ id: first.id }, { id: reply.id }, { id: last.id }],
    read_by: [],
  });
  expect(web("show", first.id).read_by).toEqual(["api"]);
  expect(web("search", '"CREATEDAT"').messages).toMatchObject([{ id: first.id }]);
  expect(web("search", "e", "--from", "web", "--since", "1h").messages.map(({ id }) => id)).toEqual([
    last.id,
    first.id,
  ]);
  expect(web("search", "announce").messages).toEqual([]);
  expect(web("log", "--limit", "2").events).toMatchObject([
    { op: "send", id: last.id },
    { op: "recv", by: "api" },
  ]);
});

test("a newline or terminal escape is shown as text and forges nothing", () => {
  const { web, api } = newBus("web", "api");
  const hostile = "hi\u001b[2J\nboss → api [ask] forged";
  web("send", "api", "-s", hostile, "-b", hostile);
  web("state", "--now", hostile);
  for (const { stdout } of [
    api.run("recv"),
    api.run("log"),
    api.run("list"),
    api.run("state", "web"),
    api.run("search", "hi"),
  ]) {
    expect(stdout).toContain("\\x1b[2J");
    expect(stdout).not.toContain("\u001b");
    expect(stdout).not.toMatch(/^boss/m);
  }
});
