import { appAgent, cliAgent, type Vendor } from "../vendor.ts";

export const openclaw: Vendor = {
  id: "openclaw",
  agents: () => [
    cliAgent("openclaw", "OpenClaw", "openclaw", "openclaw", "run openclaw configure"),
    appAgent("autoclaw", "AutoClaw", "openclaw", "gateway/openclaw/openclaw.mjs", "--profile", "autoclaw"),
  ],
  families: {
    openclaw: {
      connects: true,
      // It prints nothing until it ends.
      idleTimeoutMs: 60 * 60_000,
      driver: async (mode) =>
        mode === "connect"
          ? (await import("./gateway-driver.ts")).driveOpenClawGateway
          : (await import("./driver.ts")).driveOpenClaw,
    },
  },
  host: async () => (await import("./host.ts")).host,
  variables: {
    inSession: "OPENCLAW_SHELL",
    ofSession: ["OPENCLAW_SHELL"],
  },
};
