import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession } from "../hosts/support.ts";
import { until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { team } from "./support.ts";

const RUN = { agent: "sh", prompt: "echo First" };
const waitFor = (mcp, sessionIds) => mcp.call("agents_wait", { sessionIds, timeoutMs: 60_000 });
const bodies = (shell) => shell("recv", "--keep").messages.map(({ body }) => body);

test("a result that agents_wait gave its parent does not come again as mail", async () => {
  const { web, env } = team();
  await using parent = await connect(web.cwd, [], { env });
  const { sessionId, hint } = await parent.call("agents_run", RUN);
  expect(hint).toContain("agents_wait with timeoutMs 60000");
  const waited = await waitFor(parent, sessionId);
  expect([waited.sessions[0].result.text, waited.unread]).toEqual(["First", undefined]);
  expect((await parent.call("recv")).messages).toEqual([]);
});

test("the report stays when someone else waited, and so does that of an earlier turn", async () => {
  const { web, api, env } = team();
  await using parent = await connect(web.cwd, [], { env });
  await using other = await connect(api.cwd, [], { env });
  const { sessionId } = await parent.call("agents_run", RUN);
  await waitFor(other, sessionId);
  await parent.call("agents_send", { sessionId, prompt: "echo Second" });
  expect((await waitFor(parent, sessionId)).unread).toBe(1);
  await parent.client.ping();
  expect(bodies(web)).toEqual(["First"]);
});

test("a session that can be rung is told to end its turn; its subagent waits, and takes no mail", async () => {
  const { web, env } = team();
  await using claude = await claudeSession(web.cwd, "one", env);
  const before = (agent_id) => claude.hook("PreToolUse", { agent_id, tool_name: "mcp__agent-bus__agents_run" });
  await before("helper");
  const { sessionId, hint } = await claude.call("agents_run", RUN);
  expect(hint).toContain("agents_wait with timeoutMs 900000");
  await waitFor(claude, sessionId);
  await before("");
  expect(bodies(web)).toEqual(["First"]);
  expect((await claude.call("agents_run", RUN)).hint).toContain("end your turn");
  expect((await claude.call("ask", { to: "api", subject: "Port?", timeout_s: 0 })).hint).toContain("end your turn");
});

test("a session is not told to end its turn while nothing would start the next", async () => {
  const { web, env } = team();
  await using claude = await claudeSession(web.cwd, "one", { ...env, CLAUDE_CODE_ENTRYPOINT: "sdk-cli" });
  expect((await claude.call("agents_run", RUN)).hint).toContain("agents_wait");
  expect((await claude.call("ask", { to: "api", subject: "Port?", timeout_s: 0 })).hint).toContain("Call wait again");
});

test("in Codex an ask returns before the script that called it would be interrupted", async () => {
  const { web, env } = team();
  for (const [name, time] of [
    ["codex-mcp-client", "25s"],
    ["other", "50s"],
  ]) {
    await using mcp = await connect(web.cwd, [], { env, name });
    const waiting = Promise.withResolvers();
    mcp.raw("ask", { to: "api", subject: "Port?" }, { onprogress: waiting.resolve }).catch(() => {});
    expect((await waiting.promise).message.replace(" s ", "s ")).toContain(`up to ${time}`);
  }
});

test("a session that has ended its turn is rung though its delegate's supervisor was killed", async () => {
  const { web, env, home } = team();
  await using claude = await claudeSession(web.cwd, "one", env);
  const { sessionId } = await claude.call("agents_run", {
    agent: "sh",
    prompt: 'echo yes > "$OUT/started"; sleep 600',
  });
  await until(() => existsSync(join(home, "out", "started")));
  process.kill(JSON.parse(readFileSync(join(home, "runs/active", sessionId), "utf8")).supervisor.pid, "SIGKILL");
  await until(() => claude.rings.length > 0);
  expect(web("recv").messages).toMatchObject([{ from: sessionId, meta: { status: "failed" } }]);
});
