import { join } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { approvals, EVENTS, filesWritten, mcpJson, permissionOf } from "../../sessions/hooks/conventions.ts";
import type { Host } from "../../sessions/host.ts";
import { hookSettings } from "./hook-settings.ts";

const RING_TIMEOUT_MS = 5_000;

export const host: Host = {
  id: "claude",
  title: "Claude Code",
  executable: "claude",
  client: "claude-code",
  sessionVariable: "CLAUDE_CODE_SESSION_ID",
  projectVariable: "CLAUDE_PROJECT_DIR",
  pidVariable: "CLAUDE_PID",
  events: EVENTS,
  editedPaths: filesWritten,
  permission: permissionOf,
  doorbell: {
    state() {
      const { CLAUDE_CODE_MESSAGING_SOCKET: socket, CLAUDE_CODE_ENTRYPOINT: entry } = process.env;
      // A ring would keep `claude -p` from ending.
      return socket && entry !== "sdk-cli" ? "ready" : undefined;
    },
    async ring(content) {
      const { connect } = await import("node:net");
      const { CLAUDE_CODE_MESSAGING_SOCKET: path = "", CLAUDE_CODE_MESSAGING_TOKEN: token } = process.env;
      const lines = [
        { type: "auth", token },
        { type: "user", message: { role: "user", content } },
      ];
      await new Promise((resolve, reject) => {
        const socket = connect({ path }).on("error", reject).on("finish", resolve).resume();
        socket.setTimeout(RING_TIMEOUT_MS, () => socket.destroy(new Error("Claude Code took no message")));
        socket.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
      });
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
