import { randomUUID } from "node:crypto";
import { createServer } from "node:net";
import { join } from "node:path";
import { run, scratch } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

/** The hooks of one host session, run as commands. Each gives the parsed reply, or undefined for silence. */
export function hooks(cwd, session_id, { host = "claude", env = {} } = {}) {
  return (hook_event_name, fields = {}) => {
    const input = JSON.stringify({ session_id, cwd, hook_event_name, ...fields });
    const { status, stdout, stderr } = run(cwd, ["hook", host], { input, env });
    if (status !== 0 || stderr) throw new Error(`The hook gave exit ${status}: ${stderr}`);
    return stdout ? JSON.parse(stdout) : undefined;
  };
}

export const context = (reply) => (reply?.hookSpecificOutput ?? reply)?.additionalContext;
export const denial = (reply) => (reply?.hookSpecificOutput ?? reply)?.permissionDecisionReason;

/** An MCP server as Claude Code starts it, with an inbox socket of ours that records each ring. */
export async function claudeSession(cwd, session_id, env = {}) {
  const path = process.platform === "win32" ? `\\\\.\\pipe\\${randomUUID()}` : join(scratch(), "inbox.sock");
  const rings = [];
  const inbox = createServer((socket) => {
    let text = "";
    socket.on("data", (chunk) => {
      text += chunk;
    });
    socket.on("end", () => rings.push(text.trim().split("\n").map(JSON.parse)));
  }).listen(path);
  const variables = {
    CLAUDE_CODE_SESSION_ID: session_id,
    CLAUDE_CODE_MESSAGING_SOCKET: path,
    CLAUDE_CODE_MESSAGING_TOKEN: "test-token",
  };
  const mcp = await connect(cwd, [], { name: "claude-code", env: { ...variables, ...env } });
  await mcp.client.ping();
  return {
    ...mcp,
    rings,
    async hook(hook_event_name, fields = {}) {
      const { text } = (await mcp.raw("hook", { hook_event_name, session_id, agent_id: "", ...fields })).content[0];
      return text ? JSON.parse(text) : undefined;
    },
    async [Symbol.asyncDispose]() {
      await mcp.client.close();
      inbox.close();
    },
  };
}

export const participant = (shell, name) => shell("list").participants.find((each) => each.name === name);
