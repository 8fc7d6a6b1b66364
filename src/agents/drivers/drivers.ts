import type { Driver, Family, Mode } from "../types.ts";

const DRIVERS: Record<Family, () => Promise<Driver>> = {
  claude: async () => (await import("./claude.ts")).driveClaude,
  codebuddy: async () => (await import("./codebuddy.ts")).driveCodeBuddy,
  codex: async () => (await import("./codex.ts")).driveCodex,
  openclaw: async () => (await import("./openclaw.ts")).driveOpenClaw,
  dsh: async () => (await import("./dsh.ts")).driveDsh,
  generic: async () => (await import("./generic.ts")).driveGeneric,
  acp: async () => (await import("./acp.ts")).driveAcp,
  gemini: async () => (await import("./gemini.ts")).driveGemini,
  opencode: async () => (await import("./opencode.ts")).driveOpenCode,
  "codebuddy-acp": async () => (await import("./codebuddy-acp.ts")).driveCodeBuddyAcp,
};

export async function loadDriver(family: Family, mode: Mode): Promise<Driver> {
  if (family === "opencode" && mode === "connect") return (await import("./opencode-server.ts")).driveOpenCodeServer;
  if (family === "openclaw" && mode === "connect") return (await import("./openclaw-gateway.ts")).driveOpenClawGateway;
  return DRIVERS[family]();
}
