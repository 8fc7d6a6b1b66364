import { join } from "node:path";
import {
  approvals,
  commandHook,
  EVENTS,
  filesWritten,
  GUARDED_TOOLS,
  hookSetting,
  mcpJson,
  permissionOf,
} from "../../sessions/hooks/conventions.ts";
import { type Host, SERVER } from "../../sessions/host.ts";

/** What an MCP server declares so that CodeBuddy takes messages from it. */
const CHANNEL_CAPABILITY = "claude/channel";

// Its StopFailure tells of a Stop hook that failed, and not of an API error.
const HOOKED = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "Stop",
  "Notification",
  "PermissionRequest",
  "SessionEnd",
];

export const host: Host = {
  id: "codebuddy",
  title: "CodeBuddy",
  executable: "codebuddy",
  // It gives the server's own name as its own.
  client: SERVER,
  projectVariable: "CODEBUDDY_PROJECT_DIR",
  capability: CHANNEL_CAPABILITY,
  events: EVENTS,
  editedPaths: filesWritten,
  permission: permissionOf,
  doorbell: {
    // Only its arguments tell whether it listens: the handshake is the same, and a notification gets no reply.
    state: ({ hostArguments }) =>
      hostArguments().some((word) => word.split(/[=,]/).includes(`server:${SERVER}`)) ? "ready" : undefined,
    ring: (content, { notify }) => notify(`notifications/${CHANNEL_CAPABILITY}`, { content }),
  },
  files: (plan) => [
    mcpJson(plan, join(process.env.CODEBUDDY_CONFIG_DIR || plan.home, ".codebuddy.json")),
    {
      paths: [join(plan.folder, ".codebuddy", "settings.local.json")],
      local: true,
      userFile: { path: join(process.env.CODEBUDDY_CONFIG_DIR || join(plan.home, ".codebuddy"), "settings.json") },
      settings: [
        ...approvals(plan),
        ...HOOKED.map((event) =>
          hookSetting("codebuddy", event, commandHook(plan, "codebuddy"), event === "PreToolUse" ? GUARDED_TOOLS : ""),
        ),
      ],
    },
  ],
  advice: `It asks once whether you trust this folder. For mail to wake it, start it as: codebuddy --channels server:${SERVER}`,
};
