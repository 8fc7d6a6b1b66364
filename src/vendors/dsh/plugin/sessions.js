// Tells agent-bus what DSH's sessions do, and does to them what it says.
/** @import { Agent, Context, Message } from "./api.ts" */
/** @import { Server } from "./server.js" */
import { randomUUID } from "node:crypto";

const LIST_EVERY_MS = 2_000;

/**
 * Who makes a call. A subagent is given as the session at the top of its line.
 * @param {Context} ctx
 * @param {Agent} agent
 */
export function callerOf(ctx, agent) {
  const { header } = agent.session;
  let [session, above] = [agent.id, header];
  while (above.origin === "subagent" && above.parentSession) {
    session = above.parentSession;
    above = ctx.agents.get(session)?.session.header ?? {};
  }
  const mode = ctx.get("sandboxPolicy")?.resolve({ session: agent.session }).mode;
  const [subagent, web] = [header.origin === "subagent", ctx.get("workspaceRegistry") !== undefined];
  return { dsh: { session, cwd: header.cwd ?? process.cwd(), mode, subagent, web } };
}

/**
 * @param {string} text
 * @returns {Message}
 */
function notice(text) {
  const summary =
    text
      .replace("[agent-bus] ", "")
      .split(/[.,] | \(/)[0]
      ?.slice(0, 100) ?? "";
  const source = /** @type {const} */ ({ kind: "agent-bus", form: "notice", summary });
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

/**
 * @param {Context} ctx
 * @param {Server} server
 */
export function forwardHooks(ctx, server) {
  /**
   * Whatever goes wrong, DSH goes on as if there were no mail.
   * @param {Agent} agent
   * @param {string} hook_event_name
   * @returns {Promise<{ reason?: string, additionalContext?: string, permissionDecisionReason?: string }>}
   */
  async function hook(agent, hook_event_name, fields = {}) {
    try {
      const call = { name: "hook", arguments: { hook_event_name, ...fields }, _meta: callerOf(ctx, agent) };
      /** @type {{ content: [{ text: string }] }} */
      const { content } = await server.request("tools/call", call);
      const reply = JSON.parse(content[0].text || "{}");
      return { ...reply, ...reply.hookSpecificOutput };
    } catch {
      return {};
    }
  }

  ctx.on("agent/pre-step", async ({ agent, messages }, next) => {
    const step = await next();
    if (step.kind !== "enter") return step;
    const prompt = messages.find(({ source }) => source.kind === "user");
    const { additionalContext: text } = await hook(agent, messages.length > 0 ? "UserPromptSubmit" : "PostToolUse", {
      prompt: prompt?.content.find((block) => block.text)?.text,
    });
    return text ? { ...step, messages: [...step.messages, notice(text)] } : step;
  });
  ctx.on("tools/pre-execute", async ({ agent, name, arguments: input }, next) => {
    const reply = agent && (await hook(agent, "PreToolUse", { tool_name: name, tool_input: input }));
    return reply?.permissionDecisionReason ? { kind: "deny", reason: reply.permissionDecisionReason } : next();
  });
  ctx.on("agent/turn-stopping", async ({ agent }) => {
    const { reason } = await hook(agent, "Stop");
    if (reason) agent.steer(notice(reason));
  });
  ctx.on("agent/status", ({ agent, status }) => {
    if (status === "idle") void hook(agent, "Interrupt");
  });

  server.onRing = ({ session, cwd, text }) =>
    void resume(ctx, session, cwd)
      .then((agent) => agent.followup(notice(text)))
      .catch(() => server.request("dsh/unreachable", { session }))
      .catch(() => {});
}

/**
 * The session's agent, which DSH loads with its history if it is only stored.
 * @param {Context} ctx
 * @param {string} sessionId
 * @param {string} cwd
 */
async function resume(ctx, sessionId, cwd) {
  if (!ctx.agents.get(sessionId)) {
    await (ctx.get("sessionController")?.resolveAgent(sessionId) ??
      ctx.get("apiProxy")?.sessions.create({ rpcId: randomUUID(), payload: { sessionId, cwd } }));
  }
  const agent = ctx.agents.get(sessionId);
  if (!agent) throw new Error(`DSH did not resume ${sessionId}.`);
  return agent;
}

/**
 * @param {Context} ctx
 * @param {Server} server
 */
export async function listWorkspaces({ workspaceRegistry: registry }, server) {
  const archived = new Set(registry.archivedSessionIds);
  const workspaces = registry
    .list()
    .map(({ path, title, sessionIds }) => ({ path, title, sessions: sessionIds.filter((id) => !archived.has(id)) }));
  await server.request("dsh/workspaces", { workspaces });
}

/**
 * This also starts a server that has died, so that mail wakes sessions again.
 * @param {Context} ctx
 * @param {Server} server
 */
export function keepListing(ctx, server) {
  const list = () => void listWorkspaces(ctx, server).catch(() => {});
  ctx.effect(() => {
    const timer = setInterval(list, LIST_EVERY_MS).unref();
    return () => clearInterval(timer);
  });
}
