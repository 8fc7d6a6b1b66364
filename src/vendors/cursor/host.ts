// Written from Cursor's documentation. It needs an account, and was never run.

import { join } from "node:path";
import { commandHook, serverCommand, stringsAmong } from "../../sessions/hooks/conventions.ts";
import { type Fields, type Host, SERVER, type Setting } from "../../sessions/host.ts";

const EDIT_TOOLS = ["Write", "Delete"];
// biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in
const WORKSPACE = "${workspaceFolder}";

export const host: Host = {
  id: "cursor",
  title: "Cursor",
  executable: "cursor",
  client: "cursor-vscode",
  projectVariable: "CURSOR_PROJECT_DIR",
  startsServersElsewhere: true,
  // The chats of a window share one MCP server, whose calls do not say which chat they come from.
  oneSeatPer: "folder",
  // Its hook for a prompt can add nothing to it, and sessionEnd comes for each chat.
  events: { sessionStart: "start", preToolUse: "before-tool", postToolUse: "after-tool", stop: "stop" },
  translateInput: (input) => ({
    ...input,
    session_id: input.conversation_id,
    stop_reason: input.status === "aborted" || input.status === "error" ? "cancelled" : undefined,
  }),
  translateReply({ hookSpecificOutput, reason }) {
    const { additionalContext, permissionDecisionReason: why } = (hookSpecificOutput ?? {}) as Fields;
    if (why) return { permission: "deny", user_message: why, agent_message: why };
    return reason ? { followup_message: reason } : { additional_context: additionalContext };
  },
  editedPaths: (tool, input) => (EDIT_TOOLS.includes(tool) ? stringsAmong(input.file_path, input.path) : []),
  files(plan) {
    const { command, timeout } = commandHook(plan, "cursor");
    const file = (name: string, settings: Setting[]) =>
      ({
        paths: [join(plan.folder, ".cursor", name)],
        userFile: { path: join(plan.home, ".cursor", name) },
        settings,
      }) as const;
    const server = { type: "stdio", ...serverCommand(plan), env: { CURSOR_PROJECT_DIR: WORKSPACE } };
    const hooks = Object.keys(host.events).map(
      (event): Setting => ({
        at: ["hooks", event],
        items: [{ command, timeout, ...(event === "preToolUse" && { matcher: EDIT_TOOLS.join("|") }) }],
        isOurs: (item) => String((item as Fields | null)?.command).endsWith(" hook cursor"),
      }),
    );
    return [
      file("mcp.json", [{ at: ["mcpServers", SERVER], fields: server }]),
      file("hooks.json", [{ at: [], fields: { version: 1 } }, ...hooks]),
    ];
  },
  advice:
    "This follows Cursor's documentation, and was never run. Enable the server in its settings. Mail cannot wake it at its prompt.",
};
