import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { claudeSession, participant } from "./support.ts";

const textOf = ([, { message }]) => message.content;

test("an idle session is rung once a message, with an id and no body, and the mail stays unread", async () => {
  const { web, api, path } = newBus("web", "api");
  await using session = await claudeSession(api.cwd, "one");
  const ids = [];
  for (const count of [1, 2]) {
    const sent = web("send", "api", "-s", "Secret subject", "-b", "Secret body");
    expect(sent.delivery).toContain(count === 1 ? "its doorbell will be tried" : "is being woken");
    ids.push(sent.id);
    await until(() => session.rings.length >= count);
    await until(() => JSON.parse(readFileSync(path("participants", "api", "seat.json"), "utf8")).ring === "accepted");
  }
  expect(session.rings[0][0]).toEqual({ type: "auth", token: "test-token" });
  expect(session.rings.map(textOf)).toEqual(ids.map((id) => expect.stringContaining(id)));
  expect(JSON.stringify(session.rings)).not.toContain("Secret");
  expect(api.subjects()).toHaveLength(2);
});

test("mail that a waiting call takes, or that a hook has shown, rings nothing", async () => {
  const { web, api } = newBus("web", "api");
  await using session = await claudeSession(api.cwd, "one");
  const waiting = session.call("recv", { wait_s: 30 });
  await session.client.ping();
  web("send", "api", "-s", "Taken");
  await waiting;
  await session.hook("UserPromptSubmit", { prompt: "go" });
  web("send", "api", "-s", "Shown");
  await session.hook("PostToolUse");
  expect((await session.hook("Stop")).decision).toBe("block");
  await session.hook("Stop");
  const { id } = web("send", "api", "-s", "Rung");
  await until(() => session.rings.length > 0);
  expect(session.rings.map(textOf)).toEqual([expect.stringContaining(id)]);
});

test("a session that was interrupted, and so still looks busy, is rung", async () => {
  const { web, api } = newBus("web", "api");
  await using session = await claudeSession(api.cwd, "one");
  await session.hook("UserPromptSubmit", { prompt: "go" });
  const { id } = web("send", "api", "-s", "Hello");
  expect(textOf(await until(() => session.rings[0]))).toContain(id);
});

test("a restarted server does not ring for the same message", async () => {
  const { web, api } = newBus("web", "api");
  await using first = await claudeSession(api.cwd, "one");
  web("send", "api", "-s", "One");
  await until(() => first.rings.length > 0);
  await first.client.close();
  await using second = await claudeSession(api.cwd, "one");
  await Bun.sleep(500);
  const { id } = web("send", "api", "-s", "Two");
  expect(textOf(await until(() => second.rings[0]))).toContain(id);
});

test("a route that is missing or broken is told to the sender, and loses nothing", async () => {
  const { web, api } = newBus("web", "api");
  await using _headless = await claudeSession(web.cwd, "one", { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" });
  expect(api("send", "web", "-s", "x").delivery).toContain("no doorbell");
  await using _broken = await claudeSession(api.cwd, "two", { CLAUDE_CODE_MESSAGING_SOCKET: join(scratch(), "no") });
  web("send", "api", "-s", "Kept");
  await until(() => participant(web, "api").session.cannot_wake?.includes("did not work"));
  expect(web.run("doctor").stdout).toContain("The doorbell of api did not work");
  expect(api.subjects()).toEqual(["Kept"]);
});

test("Codex is rung where npm installed it, though a desktop app's PATH lacks that folder", async () => {
  const { web, api } = newBus("web", "api");
  const HOME = scratch();
  const bin = join(HOME, ".nvm/versions/node/v22.1.0/bin");
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "codex"), "#!/usr/bin/env its-node\n", { mode: 0o755 });
  writeFileSync(join(bin, "its-node"), `#!/bin/sh\necho "$@" >> ${HOME}/rings\n`, { mode: 0o755 });
  writeFileSync(join(HOME, "rings"), "");
  await using mcp = await connect(api.cwd, [], { name: "codex-mcp-client", env: { HOME, PATH: HOME } });
  for (const hook_event_name of ["UserPromptSubmit", "Stop"])
    await mcp.raw("hook", { hook_event_name, session_id: "t1" });
  const { id } = web("send", "api", "-s", "Idle");
  expect(await until(() => readFileSync(join(HOME, "rings"), "utf8"))).toContain(id);
});

test("Codex is rung only after its first prompt, and never during a turn", async () => {
  const { web, api } = newBus("web", "api");
  const bin = scratch();
  writeFileSync(join(bin, "codex"), `#!/bin/sh\necho "$@" >> ${bin}/rings\n`, { mode: 0o755 });
  writeFileSync(join(bin, "rings"), "");
  await using mcp = await connect(api.cwd, [], { name: "codex-mcp-client", env: { PATH: bin } });
  await until(() => participant(web, "api").session?.cannot_wake.includes("first prompt"));
  expect(web("send", "api", "-s", "Early").delivery).toContain("only after its first prompt");
  const hook = (hook_event_name) => mcp.raw("hook", { hook_event_name, session_id: "t1" });
  await hook("UserPromptSubmit");
  web("send", "api", "-s", "During");
  await Bun.sleep(2000);
  await mcp.call("recv");
  await hook("Stop");
  const { id } = web("send", "api", "-s", "Idle");
  const rings = await until(() => readFileSync(join(bin, "rings"), "utf8"));
  expect(rings).toMatch(new RegExp(`^queue --thread t1 --message .*${id}.*\n$`));
});
