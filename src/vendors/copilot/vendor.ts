import { cliAgent, type Vendor } from "../vendor.ts";

const LOGIN = "run copilot login, or set COPILOT_GITHUB_TOKEN";

export const copilot: Vendor = {
  id: "copilot",
  agents: () => [
    { ...cliAgent("copilot", "GitHub Copilot CLI", "copilot", "copilot --acp", LOGIN), alias: "copilot-cli" },
  ],
  families: {
    copilot: { asksUs: true, driver: async () => (await import("./driver.ts")).driveCopilot },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { project: ["hooks", "extensions", "copilot", "mcp.json", "lsp.json"].map((name) => `.github/${name}`) },
  variables: {
    session: "COPILOT_AGENT_SESSION_ID",
    ofSession: ["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "COPILOT_PROJECT_DIR", "COPILOT_HOOK_DIR"],
    login: [
      "COPILOT_GITHUB_TOKEN",
      "COPILOT_GH_HOST",
      "COPILOT_HOME",
      "COPILOT_MODEL",
      "COPILOT_OFFLINE",
      ...["BASE_URL", "TYPE", "API_KEY", "BEARER_TOKEN", "WIRE_API"].map((name) => `COPILOT_PROVIDER_${name}`),
    ],
  },
};
