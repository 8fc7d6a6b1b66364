import { cliAgent, type Vendor } from "../vendor.ts";

export const codex: Vendor = {
  id: "codex",
  agents: () => [cliAgent("codex", "Codex", "codex", "codex", "run codex login")],
  families: {
    codex: { driver: async () => (await import("./driver.ts")).driveCodex },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { project: [".codex"] },
  variables: {
    session: "CODEX_THREAD_ID",
    parentSession: "CODEX_SESSION_ID",
    ofSession: ["CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX*"],
    sandbox: ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    login: ["OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY", "CODEX_HOME"],
  },
};
