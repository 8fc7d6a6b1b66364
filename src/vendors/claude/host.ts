import { join } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { BusError } from "../../errors.ts";
import { approvals, EVENTS, filesWritten, mcpJson, permissionOf } from "../../sessions/hooks/conventions.ts";
import type { Host } from "../../sessions/host.ts";
import { hookSettings } from "./hook-settings.ts";

const isHeadless = (): boolean => process.env.CLAUDE_CODE_ENTRYPOINT === "sdk-cli";

export const host: Host = {
  id: "claude",
  title: "Claude Code",
  executable: "claude",
  client: "claude-code",
  sessionVariable: "CLAUDE_CODE_SESSION_ID",
  projectVariable: "CLAUDE_PROJECT_DIR",
  pidVariable: "CLAUDE_PID",
  isHeadless,
  events: EVENTS,
  editedPaths: filesWritten,
  permission: permissionOf,
  // It sets no limit. In a terminal it lets the turn go on after two minutes, and starts another when the call ends.
  waits: { longestMs: 15 * 60_000 },
  transcriptReader: async () => (await import("./transcript.ts")).hookTextsSeen,
  droppedPrompt: {
    decision: "block",
    reason: "agent-bus: that mail has been read already.",
    hookSpecificOutput: { hookEventName: "UserPromptSubmit", suppressOriginalPrompt: true },
  },
  doorbell: {
    state() {
      // A ring would keep `claude -p` from ending.
      return process.env.CLAUDE_CODE_MESSAGING_SOCKET && !isHeadless() ? "ready" : undefined;
    },
    async ring(content) {
      if ((await import("./inbound.ts")).blocksInboundMessages())
        throw new BusError(
          "host_config",
          "Claude Code's setting crossSessionInbound keeps rings from the model. Set it to accept.",
        );
      const { writeToInbox } = await import("../../sessions/doorbell/inbox-socket.ts");
      const { CLAUDE_CODE_MESSAGING_SOCKET: path = "", CLAUDE_CODE_MESSAGING_TOKEN: token } = process.env;
      const lines = [
        { type: "auth", token },
        { type: "user", message: { role: "user", content } },
      ];
      await writeToInbox(host.title, path, lines);
    },
  },
  trust: { folderKey: "hasTrustDialogAccepted", trusted: true },
  files(plan) {
    const configHome = process.env.CLAUDE_CONFIG_DIR;
    const local = join(plan.folder, ".claude", "settings.local.json");
    return [
      mcpJson(plan, join(configHome || plan.home, ".claude.json")),
      {
        paths: [local],
        local: true,
        userFile: { path: join(configHome || join(plan.home, ".claude"), "settings.json") },
        settings: [
          ...approvals(plan),
          { at: ["sandbox", "filesystem", "allowWrite"], items: [join(plan.root, BUS_FOLDER)] },
          ...hookSettings(plan, local),
        ],
      },
    ];
  },
  globalAdvice: "Its hooks run in each folder that you have told it to trust.",
  advice: "It asks once whether you trust this folder; the hooks run after you agree.",
};
