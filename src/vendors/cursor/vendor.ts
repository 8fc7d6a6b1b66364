import { acpAgent, type Vendor } from "../vendor.ts";

export const cursor: Vendor = {
  id: "cursor",
  agents: () => [acpAgent("cursor", "Cursor", "cursor-agent acp")],
  host: async () => (await import("./host.ts")).host,
  folders: { project: [".cursor"] },
  variables: {
    inSession: "CURSOR_AGENT",
    ofSession: ["CURSOR_AGENT", "CURSOR_PROJECT_DIR"],
    login: ["CURSOR_API_KEY"],
  },
};
