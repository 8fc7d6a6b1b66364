import { appAgent, cliAgent, type Vendor } from "../vendor.ts";

const LOGIN = "run codebuddy and type /login, or set CODEBUDDY_API_KEY";
const SCRIPT = "app.asar.unpacked/cli/bin/codebuddy";

export const codebuddy: Vendor = {
  id: "codebuddy",
  agents: () => [
    { ...cliAgent("codebuddy", "CodeBuddy", "codebuddy", "codebuddy", LOGIN), alias: "codebuddy-code" },
    {
      ...cliAgent("codebuddy-acp", "CodeBuddy over ACP", "codebuddy-acp", "codebuddy --acp", LOGIN),
      alias: "codebuddy-code-acp",
    },
    appAgent("workbuddy", "WorkBuddy", "codebuddy", SCRIPT),
    appAgent("workbuddy-ai", "WorkBuddy AI", "codebuddy", SCRIPT),
  ],
  families: {
    codebuddy: {
      reportsAsItGoes: ["spawn"],
      asksUs: true,
      driver: async () => (await import("./driver.ts")).driveCodeBuddy,
    },
    "codebuddy-acp": {
      reportsAsItGoes: ["spawn"],
      asksUs: true,
      driver: async () => (await import("./acp-driver.ts")).driveCodeBuddyAcp,
    },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { project: [".codebuddy"] },
  variables: {
    session: "CODEBUDDY_SESSION_ID",
    ofSession: ["CODEBUDDY_SESSION_ID", "CODEBUDDY_PROJECT_DIR"],
    login: ["CODEBUDDY_API_KEY", "CODEBUDDY_BASE_URL", "CODEBUDDY_CONFIG_DIR"],
  },
};
