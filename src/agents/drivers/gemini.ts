import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Driver, Turn } from "../types.ts";
import { driveAcpDialect } from "./acp.ts";
import { option } from "./frames.ts";
import { projectFolders } from "./user-settings.ts";

/** Outranks the user's own rules, so that every change comes to us as a request. */
const ALWAYS_ASK = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "ask_user"
priority = 999
`;

export const driveGemini: Driver = (turn, harness) => {
  const readOnly = turn.permission === "read-only";
  return driveAcpDialect({ ...turn, model: undefined }, harness, {
    args: [
      "--approval-mode=default",
      ...option("model", turn.model),
      ...(readOnly ? [`--admin-policy=${harness.file("ask.toml", ALWAYS_ASK)}`] : []),
      ...(readOnly ? [] : turn.writableDirs.map((dir) => `--include-directories=${dir}`)),
    ],
    // Its total leaves out the thoughts, though they are not in its output.
    fixUsage: (usage) => ({ ...usage, totalTokens: (usage.totalTokens ?? 0) + (usage.thoughtTokens ?? 0) }),
    // Gemini keeps to the user's trust by itself. Distrust costs the run its MCP servers too, so it is a last resort.
    env: readOnly && hasProjectSettings(turn) ? { GEMINI_CLI_TRUST_WORKSPACE: "false" } : {},
  });
};

function hasProjectSettings({ cwd }: Turn): boolean {
  return projectFolders(cwd).some((folder) => folder !== homedir() && existsSync(join(folder, ".gemini")));
}
