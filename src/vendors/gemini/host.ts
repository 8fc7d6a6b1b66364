import { join } from "node:path";
import {
  commandHook,
  HOOK_TIMEOUT_S,
  hookSetting,
  serverCommand,
  stringsAmong,
} from "../../sessions/hooks/conventions.ts";
import { type Host, SERVER } from "../../sessions/host.ts";

const EDIT_TOOLS = ["write_file", "replace"];

export const host: Host = {
  id: "gemini",
  title: "Gemini CLI",
  executable: "gemini",
  client: "gemini-cli-mcp-client",
  projectVariable: "GEMINI_PROJECT_DIR",
  manyServers: true,
  greetsAtPrompt: true,
  events: {
    SessionStart: "start",
    BeforeAgent: "prompt",
    BeforeTool: "before-tool",
    AfterTool: "after-tool",
    AfterAgent: "stop",
    Notification: "notification",
    SessionEnd: "end",
  },
  editedPaths: (tool, input) => (EDIT_TOOLS.includes(tool) ? stringsAmong(input.file_path) : []),
  refusal: (reason) => ({ decision: "deny", reason }),
  files(plan) {
    const hook = { name: SERVER, ...commandHook(plan, "gemini", HOOK_TIMEOUT_S * 1000) };
    return [
      {
        paths: [join(plan.folder, ".gemini", "settings.json")],
        userFile: { path: join(process.env.GEMINI_CLI_HOME || plan.home, ".gemini", "settings.json") },
        settings: [
          // A project can approve only a whole server, so the tools that start programs get another.
          { at: ["mcpServers", SERVER], fields: { ...serverCommand(plan, "--tools", "bus"), trust: true } },
          { at: ["mcpServers", `${SERVER}-runs`], fields: serverCommand(plan, "--tools", "agents") },
          { at: ["tools", "sandboxAllowedPaths"], items: [plan.busFolder(plan.folder)], replacesUsers: true },
          ...Object.keys(host.events).map((event) =>
            hookSetting("gemini", event, hook, event === "BeforeTool" ? EDIT_TOOLS.join("|") : ""),
          ),
        ],
      },
    ];
  },
  advice: "It asks you to trust this folder, and warns once of the new hooks. Mail cannot wake it at its prompt.",
};
