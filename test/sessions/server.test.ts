import { expect, test } from "bun:test";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hooks } from "../hosts/support.ts";
import { newBus, run, scratch, start, until } from "../support/bus.ts";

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
