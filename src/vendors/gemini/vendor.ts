import { cliAgent, type Vendor } from "../vendor.ts";

export const gemini: Vendor = {
  id: "gemini",
  agents: () => [
    cliAgent("gemini", "Gemini CLI", "gemini", "gemini --acp", "run gemini and sign in, or set GEMINI_API_KEY"),
  ],
  families: {
    gemini: { asksUs: true, driver: async () => (await import("./driver.ts")).driveGemini },
  },
  host: async () => (await import("./host.ts")).host,
  folders: { project: [".gemini"] },
  variables: {
    inSession: "GEMINI_CLI",
    ofSession: ["GEMINI_CLI", "GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR"],
    login: [
      "GEMINI_API_KEY",
      "GOOGLE_GEMINI_BASE_URL",
      "GEMINI_CLI_HOME",
      "GOOGLE_API_KEY",
      "GOOGLE_GENAI_USE_VERTEXAI",
      "GOOGLE_CLOUD_PROJECT",
      "GOOGLE_CLOUD_LOCATION",
    ],
  },
};
