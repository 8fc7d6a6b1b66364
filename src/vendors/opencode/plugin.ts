// The plugin that `setup` writes. Runs need its text too, to tell it from a stranger's.
import { pluginPrelude } from "../../sessions/hooks/plugin-source.ts";

const PLUGIN = `
export const AgentBus = async ({ client, directory }) => {
  const subagents = new Set();
  // Nobody is at the prompt of \`opencode run\`, and a waiting hook would outlast it.
  const attended = !process.argv.includes("run");
  let current;
  let speaker;
  let waiting;

  const tell = (hook_event_name, session, fields, options) => {
    const who = subagents.has(session) ? { session_id: current, agent_id: session } : { session_id: session };
    return hook({ hook_event_name, cwd: directory, source: "clear", ...who, ...fields }, options);
  };
  const ring = (id, text) => client.session.promptAsync({ path: { id }, body: { ...speaker, parts: [{ type: "text", text }] } });
  const awaitMail = async (session) => {
    waiting?.abort();
    waiting = new AbortController();
    const { reason } = await tell("Idle", session, {}, { signal: waiting.signal });
    if (reason) await ring(session, reason);
  };
  let interrupted = false;

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (subagents.has(sessionID)) return;
      waiting?.abort();
      [current, speaker, interrupted] = [sessionID, { agent: message.agent, model: message.model }, false];
      const part = parts.find(({ type }) => type === "text");
      const permission_mode = message.agent === "plan" ? "plan" : "default";
      const { additionalContext: text } = await tell("UserPromptSubmit", sessionID, { prompt: part?.text, permission_mode });
      if (text && part) parts.push({ ...part, id: part.id + "b", text, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!subagents.has(sessionID) && !/edit|write|patch/.test(tool)) return;
      const { permissionDecisionReason } = await tell("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      const { additionalContext: text } = await tell("PostToolUse", sessionID);
      if (text && Array.isArray(result.content)) result.content.push({ type: "text", text });
      else if (text) result.output += "\\n\\n" + text;
    },
    "shell.env": async (_input, { env }) => {
      if (current) env.AGENT_BUS_SESSION = current;
    },
    event: async ({ event: { type, properties } }) => {
      if (properties?.info?.parentID && /^session\\.(created|updated)$/.test(type)) subagents.add(properties.info.id);
      if (!current || !(properties?.sessionID === current || subagents.has(properties?.sessionID))) return;
      if (attended && type === "permission.asked") await tell("PermissionRequest", properties.sessionID, { tool_name: properties.permission });
      // A hook that changes nothing else, so that it takes no mail.
      if (attended && type === "permission.replied") await tell("PreToolUse", properties.sessionID);
      if (properties.sessionID !== current) return;
      if (type === "session.error") interrupted = properties.error?.name ?? "error";
      if (type !== "session.idle" || !attended) return;
      const { reason } = await tell(!interrupted ? "Stop" : interrupted === "MessageAbortedError" ? "Interrupt" : "StopFailure", current, { error: interrupted });
      (reason ? ring(current, reason) : awaitMail(current)).catch(() => {});
    },
  };
};
`;

export function pluginText(program: readonly string[]): string {
  return pluginPrelude([...program, "hook", "opencode"]) + PLUGIN;
}
