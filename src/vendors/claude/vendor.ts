import { cliAgent, type Vendor } from "../vendor.ts";

export const claude: Vendor = {
  id: "claude",
  agents: () => [
    {
      ...cliAgent("claude", "Claude Code", "claude", "claude", "run claude auth login, or set ANTHROPIC_API_KEY"),
      alias: "claude-code",
    },
  ],
  families: {
    claude: { reportsAsItGoes: ["spawn"], asksUs: true, driver: async () => (await import("./driver.ts")).driveClaude },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { install: ".claude/local", project: [".claude"] },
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
      "ANTHROPIC_CUSTOM_HEADERS",
      // A cloud or a gateway has its own names for the models.
      ...["MODEL", "SMALL_FAST_MODEL", "DEFAULT_OPUS_MODEL", "DEFAULT_SONNET_MODEL", "DEFAULT_HAIKU_MODEL"].map(
        (name) => `ANTHROPIC_${name}`,
      ),
      ...["BEDROCK", "VERTEX", "FOUNDRY"].flatMap((cloud) => [
        `CLAUDE_CODE_USE_${cloud}`,
        `CLAUDE_CODE_SKIP_${cloud}_AUTH`,
        `ANTHROPIC_${cloud}_BASE_URL`,
      ]),
      ...["PROFILE", "REGION", "DEFAULT_REGION", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE"].map((name) => `AWS_${name}`),
      ...["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "BEARER_TOKEN_BEDROCK"].map((name) => `AWS_${name}`),
      "ANTHROPIC_VERTEX_PROJECT_ID",
      "CLOUD_ML_REGION",
      "GOOGLE_APPLICATION_CREDENTIALS",
      "ANTHROPIC_FOUNDRY_API_KEY",
      "ANTHROPIC_FOUNDRY_RESOURCE",
    ],
  },
};
