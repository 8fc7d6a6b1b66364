import { join } from "node:path";
import { formatJson } from "../../disk/text.ts";
import { EVENTS, filesPatched, serverCommand, stringsAmong } from "../../sessions/hooks/conventions.ts";
import { pluginPrelude } from "../../sessions/hooks/plugin-source.ts";
import { type Host, SERVER } from "../../sessions/host.ts";
import { userFiles } from "./user-files.ts";

const RUNTIMES = ["openclaw"];

const PLUGIN = `
// Other people read a group chat, and nobody reads a scheduled job.
const isPrivate = ({ sessionKey = "" }) => !/:(group|channel|cron|subagent):/.test(sessionKey);
const tell = (hook_event_name, fields, options) => hook({ hook_event_name, ...fields }, options);

export default {
  id: "${SERVER}",
  name: "${SERVER}",
  register(api) {
    let waiting;
    const awaitMail = async ({ sessionKey, agentId }) => {
      waiting?.abort();
      waiting = new AbortController();
      const { reason } = await tell("Idle", {}, { signal: waiting.signal });
      if (!reason) return;
      api.runtime.system.enqueueSystemEvent(reason, { sessionKey, agentId });
      api.runtime.system.requestHeartbeat({ source: "hook", intent: "immediate", reason: "hook:${SERVER}", sessionKey, agentId });
    };

    api.on("before_prompt_build", async ({ prompt }, context) => {
      if (!isPrivate(context)) return;
      waiting?.abort();
      const { additionalContext } = await tell("UserPromptSubmit", { prompt: context.trigger === "user" ? prompt : "" });
      return { prependContext: additionalContext };
    });
    api.on("before_tool_call", async ({ toolName, params }, context) => {
      const agent_id = isPrivate(context) ? "" : context.sessionKey;
      if (!agent_id && !/^(edit|write|apply_patch)$/.test(toolName)) return;
      const input = { tool_name: toolName, tool_input: params, cwd: context.workspaceDir, agent_id };
      const { permissionDecisionReason: blockReason } = await tell("PreToolUse", input);
      if (blockReason) return { block: true, blockReason };
    });
    api.registerAgentToolResultMiddleware(async ({ result }, context) => {
      const { additionalContext: text } = isPrivate(context) ? await tell("PostToolUse") : {};
      if (text) return { result: { ...result, content: [...result.content, { type: "text", text }] } };
    }, { runtimes: ${JSON.stringify(RUNTIMES)} });
    // It will not continue a turn that has used tools, so mail that is left at the end starts a new one.
    api.on("agent_end", (_event, context) => {
      if (isPrivate(context) && /gateway/.test(process.title + process.argv[2])) awaitMail(context).catch(() => {});
    });
    api.on("gateway_stop", () => waiting?.abort());
  },
};
`;

/** It has no project files and works in a folder of its own, so it is told its bus and its name. */
export const host: Host = {
  id: "openclaw",
  title: "OpenClaw",
  executable: "openclaw",
  client: "openclaw-bundle-mcp",
  events: { ...EVENTS, Idle: "idle" },
  editedPaths(tool, input) {
    if (tool === "apply_patch") return filesPatched(input.input);
    return /^(edit|write)$/.test(tool) ? stringsAmong(input.path, input.file_path) : [];
  },
  files(plan) {
    const { state, config } = userFiles(process.env, plan.home);
    const plugin = (file: string): [string] => [join(state, "extensions", SERVER, file)];
    const flags = ["--root", plan.root, "--peer", "openclaw"];
    return [
      {
        paths: [config],
        settings: [
          { at: ["mcp", "servers", SERVER], fields: serverCommand(plan, ...flags) },
          { at: ["plugins", "entries", SERVER], fields: { enabled: true, hooks: { allowConversationAccess: true } } },
        ],
      },
      { paths: plugin("index.js"), text: pluginPrelude([...plan.program, "hook", "openclaw", ...flags]) + PLUGIN },
      {
        paths: plugin("package.json"),
        text: formatJson({ name: SERVER, version: "1.0.0", type: "module", openclaw: { extensions: ["./index.js"] } }),
      },
      {
        paths: plugin("openclaw.plugin.json"),
        text: formatJson({
          id: SERVER,
          activation: { onStartup: true },
          contracts: { agentToolResultMiddleware: RUNTIMES },
          configSchema: { type: "object", additionalProperties: false },
        }),
      },
    ];
  },
  advice: `Its config is your own, not the project's, so it is on one bus at a time, as "openclaw". Restart its gateway.`,
};
