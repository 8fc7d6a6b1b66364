import { cliAgent, type Vendor } from "../vendor.ts";

export const qwen: Vendor = {
  id: "qwen",
  agents: () => [cliAgent("qwen", "Qwen Code", "qwen", "qwen --acp", "run qwen and type /auth, or set OPENAI_API_KEY")],
  families: {
    qwen: { reportsAsItGoes: ["spawn"], asksUs: true, driver: async () => (await import("./driver.ts")).driveQwen },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { project: [".qwen"] },
  variables: {
    session: "QWEN_CODE_SESSION_ID",
    ofSession: [
      "QWEN_CODE",
      "QWEN_PROJECT_DIR",
      ...["SESSION_ID", "PROJECT_DIR", "AGENT_ID", "PROMPT_ID", "TOOL_CALL_ID", "MESSAGING_*", "PRIVATE_*"].map(
        (name) => `QWEN_CODE_${name}`,
      ),
    ],
    login: ["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL", "DASHSCOPE_API_KEY", "QWEN_HOME"],
  },
};
