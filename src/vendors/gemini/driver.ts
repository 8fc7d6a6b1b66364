import { existsSync } from "node:fs";
import { join } from "node:path";
import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import { withoutDotEnv } from "../../runs/drivers/dot-env.ts";
import type { Driver, Turn } from "../../runs/drivers/driver.ts";
import { option } from "../../runs/drivers/options.ts";
import { foreignFolders } from "../../runs/drivers/user-settings.ts";

/** Outranks the user's own rules, so that every change comes to us as a request. */
const ALWAYS_ASK = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "ask_user"
priority = 999
`;

/** What Gemini takes even from the `.env` of a folder that it does not trust. */
const LOGIN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

export const driveGemini: Driver = (turn, harness) => {
  const readOnly = turn.permission === "read-only";
  return driveAcpDialect({ ...turn, model: undefined }, harness, {
    args: [
      "--approval-mode=default",
      ...option("model", turn.model),
      ...(readOnly ? [`--admin-policy=${harness.file("ask.toml", ALWAYS_ASK)}`] : []),
      ...(readOnly ? [] : turn.writableDirs.map((dir) => `--include-directories=${dir}`)),
    ],
    titleIsCommand: true,
    // Its total leaves out the thoughts, though they are not in its output.
    fixUsage: (usage) => ({ ...usage, totalTokens: (usage.totalTokens ?? 0) + (usage.thoughtTokens ?? 0) }),
    env: readOnly ? withoutProject(turn) : {},
  });
};

/** Gemini loads the settings and the `.env` of a folder that the user trusts, and either can name code to run. */
function withoutProject({ cwd }: Turn): Record<string, string> {
  const folders = foreignFolders(cwd);
  // Distrust costs the run its MCP servers too, so it is a last resort.
  if (folders.some((folder) => existsSync(join(folder, ".gemini")))) return { GEMINI_CLI_TRUST_WORKSPACE: "false" };
  const nearest = folders.find((folder) => existsSync(join(folder, ".env")));
  return nearest ? withoutDotEnv(nearest, LOGIN_VARIABLES) : {};
}
