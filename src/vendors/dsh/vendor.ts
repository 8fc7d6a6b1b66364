import { cliAgent, type Vendor } from "../vendor.ts";

export const dsh: Vendor = {
  id: "dsh",
  agents: () => [cliAgent("dsh", "DeepSeek Harness", "dsh", "dsh", "set DEEPSEEK_API_KEY")],
  families: {
    dsh: { reportsAsItGoes: ["spawn"], driver: async () => (await import("./driver.ts")).driveDsh },
  },
  host: async () => (await import("./host.ts")).host,
  variables: {
    session: "DSH_SESSION_ID",
    ofSession: ["DSH_SESSION_*"],
    login: ["DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "DSH_HOME"],
  },
};
