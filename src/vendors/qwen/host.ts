import { join } from "node:path";
import { BusError } from "../../errors.ts";
import { commandHook, EVENTS, hookSetting, serverCommand, stringsAmong } from "../../sessions/hooks/conventions.ts";
import { type Host, SERVER } from "../../sessions/host.ts";
import { homeFolder } from "../../system/paths.ts";

const EDIT_TOOLS = ["write_file", "edit", "notebook_edit"];
const GUARDED_TOOLS = `^(${[...EDIT_TOOLS, "run_shell_command", "mcp__agent.bus__.*"].join("|")})$`;
const HOOKED = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "StopFailure",
  "Notification",
  "SessionEnd",
];

const settingsIn = (folder: string): string => join(folder, ".qwen", "settings.json");
const usersSettings = (home: string): string =>
  process.env.QWEN_HOME ? join(process.env.QWEN_HOME, "settings.json") : settingsIn(home);

/** Whether a setting keeps our ring from the model. The socket takes it all the same, and does not tell us. */
async function blocksInboundMessages(): Promise<boolean> {
  const { readUserSettings } = await import("../../runs/drivers/user-settings.ts");
  return [settingsIn(process.cwd()), usersSettings(homeFolder())].some((path) => {
    const agents = readUserSettings(path).agents as { crossSessionInbound?: unknown } | null | undefined;
    return ["hold", "refuse"].includes(String(agents?.crossSessionInbound));
  });
}

export const host: Host = {
  id: "qwen",
  title: "Qwen Code",
  executable: "qwen",
  client: `qwen-cli-mcp-client-${SERVER}`,
  sessionVariable: "QWEN_CODE_SESSION_ID",
  projectVariable: "QWEN_PROJECT_DIR",
  events: EVENTS,
  editedPaths: (tool, input) => (EDIT_TOOLS.includes(tool) ? stringsAmong(input.file_path, input.notebook_path) : []),
  permission: ({ permission_mode: mode }) =>
    mode ? (mode === "plan" ? "read-only" : mode === "yolo" ? "full" : "edit") : undefined,
  doorbell: {
    queues: true,
    state: () => (process.env.QWEN_CODE_MESSAGING_SOCKET ? "ready" : undefined),
    async ring(content) {
      if (await blocksInboundMessages())
        throw new BusError(
          "host_config",
          "Qwen Code's setting agents.crossSessionInbound keeps rings from the model. Set it to accept.",
        );
      const { writeToInbox } = await import("../../sessions/doorbell/inbox-socket.ts");
      const { QWEN_CODE_MESSAGING_SOCKET: path = "", QWEN_CODE_MESSAGING_TOKEN: token } = process.env;
      await writeToInbox(host.title, path, [
        { msgV: 1, type: "auth", token },
        { msgV: 1, msgId: crypto.randomUUID(), type: "user", priority: "next", message: { role: "user", content } },
      ]);
    },
  },
  files: (plan) => [
    {
      paths: [settingsIn(plan.folder)],
      userFile: { path: usersSettings(plan.home) },
      settings: [
        { at: ["mcpServers", SERVER], fields: { ...serverCommand(plan), alwaysLoadTools: true } },
        { at: ["permissions", "allow"], items: plan.tools.map((tool) => `mcp__${SERVER}__${tool}`) },
        ...HOOKED.map((event) =>
          hookSetting("qwen", event, commandHook(plan, "qwen"), event === "PreToolUse" ? GUARDED_TOOLS : ""),
        ),
      ],
    },
  ],
  advice: "It asks you once to approve this project's MCP server and hooks.",
  globalAdvice: "It asks nothing.",
};
