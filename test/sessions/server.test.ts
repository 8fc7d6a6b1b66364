import { expect, test } from "bun:test";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, context, hooks, participant } from "../hosts/support.ts";
import { newBus, run, scratch, start, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("a client that names itself in each request, with no handshake, gets its hooks", async () => {
  const { web, api } = newBus("web", "api");
  api("send", "web", "-s", "Waiting");
  const server = start(web.cwd, ["mcp"]);
  const _meta = { "io.modelcontextprotocol/clientInfo": { name: "claude-code", version: "1" } };
  const params = { name: "hook", arguments: { hook_event_name: "Stop", session_id: "one" }, _meta };
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
  await until(() => server.output().endsWith("\n"));
  server.stdin.end();
  expect(JSON.parse(JSON.parse((await server.done).stdout).result.content[0].text).reason).toContain("Waiting");
});

test("a hook that fails says nothing to its host, and doctor tells of it", () => {
  const { web, path } = newBus("web");
  const env = { AGENT_BUS_HOME: scratch() };
  expect(run(web.cwd, ["doctor", "--log"], { env }).stdout).toContain("Nothing has failed");
  mkdirSync(path("holds"));
  writeFileSync(path("holds", "holds.json"), "{");
  const edit = { tool_name: "Write", tool_input: { file_path: join(web.cwd, "a.ts"), content: "Private words" } };
  expect(hooks(web.cwd, "one", { env })("PreToolUse", edit)).toBeUndefined();
  rmSync(path("holds", "holds.json"));
  expect(run(web.cwd, ["doctor"], { env }).stdout).toMatch(/! background +1 failure.*\n.*doctor --log/);
  const { failures } = run(web.cwd, ["doctor", "--log", "--json"], { env }).json;
  expect(failures).toMatchObject([{ source: "claude hook", code: "damaged" }]);
  expect(JSON.stringify(failures)).not.toContain("Private");
});

// Windows deletes no folder that is being watched.
test.skipIf(process.platform === "win32")(
  "a server whose bus folder is deleted goes on under its name, and is rung again",
  async () => {
    const { web, api, path } = newBus("web", "api");
    await using session = await claudeSession(web.cwd, "one");
    await session.call("join", { name: "shop" });
    rmSync(path(), { recursive: true });
    expect((await session.call("recv")).peer).toBe("shop");

    rmSync(path(), { recursive: true });
    api("join", "api");
    await until(() => participant(api, "shop")?.online);
    api("send", "shop", "-s", "Again");
    await until(() => session.rings.length > 0);
  },
);

test("a sender hears that a session is being woken only once its host has accepted the ring", async () => {
  const { web, api } = newBus("web", "api");
  const env = { CLAUDE_CODE_MESSAGING_SOCKET: join(scratch(), "gone"), AGENT_BUS_HOME: scratch() };
  await using _broken = await claudeSession(api.cwd, "one", env);
  expect(web("send", "api", "-s", "First").delivery).not.toContain("being woken");
  await until(() => run(web.cwd, ["doctor", "--log"], { env }).stdout.includes("claude doorbell"));
  expect(web("send", "api", "-s", "Second").delivery).toContain("its doorbell did not work");
});

test("a session never takes a person's name, from its folder, a variable, a flag or join", async () => {
  const { root, top } = newBus();
  const folder = join(root, "dev");
  mkdirSync(folder);
  run(folder, ["join", "dev", "--role", "person"]);
  expect(context(hooks(folder, "one", { env: { AGENT_BUS_PEER: "dev" } })("SessionStart"))).toContain(
    "You are dev-agent ",
  );
  await using second = await claudeSession(folder, "two");
  expect((await second.call("recv")).peer).toBe("dev-agent-2");
  expect(await second.fails("join", { name: "DEV" })).toContain("a person's name");
  await using third = await connect(folder, ["--peer", "dev"]);
  expect(await third.fails("recv")).toContain("a person's name");
  expect(participant(top, "dev").online).toBe(false);
});
