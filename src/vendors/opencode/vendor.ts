import { cliAgent, type Vendor } from "../vendor.ts";

export const opencode: Vendor = {
  id: "opencode",
  agents: () => [cliAgent("opencode", "OpenCode", "opencode", "opencode", "run opencode auth login")],
  families: {
    opencode: {
      reportsAsItGoes: ["connect"],
      connects: true,
      driver: async (mode) =>
        mode === "connect"
          ? (await import("./server-driver.ts")).driveOpenCodeServer
          : (await import("./driver.ts")).driveOpenCode,
    },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { install: ".opencode/bin", project: [".opencode"] },
  variables: {
    // Set by our plugin.
    session: "AGENT_BUS_SESSION",
    ofSession: ["AGENT_BUS_SESSION", "OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"],
  },
};
