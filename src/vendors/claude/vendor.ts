import { cliAgent, type Vendor } from "../vendor.ts";

export const claude: Vendor = {
  id: "claude",
  agents: [
    {
      ...cliAgent("claude", "Claude Code", "claude", "claude", "run claude auth login, or set ANTHROPIC_API_KEY"),
      alias: "claude-code",
    },
  ],
  families: {
    claude: { driver: async () => (await import("./driver.ts")).driveClaude },
  },
  host: async () => (await import("./host.ts")).host,
  variables: {
    session: "CLAUDE_CODE_SESSION_ID",
    ofSession: [
      "CLAUDECODE",
      "CLAUDE_PROJECT_DIR",
      "CLAUDE_ENV_FILE",
      "CLAUDE_PID",
      "CLAUDE_CODE_SESSION_*",
      "CLAUDE_CODE_CHILD_SESSION",
      "CLAUDE_CODE_MESSAGING_*",
      "CLAUDE_CODE_ENTRYPOINT",
      "CLAUDE_CODE_SSE_PORT",
    ],
    sandbox: ["SANDBOX_RUNTIME"],
    login: [
      "ANTHROPIC_API_KEY",
      "ANTHROPIC_BASE_URL",
      "ANTHROPIC_AUTH_TOKEN",
      "CLAUDE_CODE_OAUTH_TOKEN",
      "CLAUDE_CONFIG_DIR",
      "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    ],
  },
};
