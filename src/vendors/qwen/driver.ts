import { existsSync } from "node:fs";
import { join } from "node:path";
import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import { withoutDotEnv } from "../../runs/drivers/dot-env.ts";
import type { Driver, Harness, Turn } from "../../runs/drivers/driver.ts";
import { option } from "../../runs/drivers/options.ts";
import { foreignFolders, readUserSettings } from "../../runs/drivers/user-settings.ts";
import { machineSettings } from "./machine-settings.ts";

/** A rule to ask outranks any rule to allow, so every change comes to us as a request. */
const ALWAYS_ASK = ["run_shell_command", "monitor", "edit", "write_file", "notebook_edit", "web_fetch"];
/** Qwen Code runs a project's hooks and servers only once the user has approved them. Other settings can name code too. */
const GUARDED_SETTINGS = ["$version", "hooks", "mcpservers", "permissions"];

interface CallUsage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly thoughtTokens?: number;
  readonly cachedReadTokens?: number;
}

export const driveQwen: Driver = (turn, harness) =>
  driveAcpDialect({ ...turn, model: undefined, mcpServers: [] }, harness, {
    onUpdate(update) {
      const usage = update.sessionUpdate === "agent_message_chunk" && (update._meta?.usage as CallUsage | undefined);
      if (!usage) return;
      const { inputTokens = 0, outputTokens, thoughtTokens, cachedReadTokens = 0 } = usage;
      harness.spend({
        inputTokens: inputTokens - cachedReadTokens,
        outputTokens,
        cacheReadTokens: cachedReadTokens,
        reasoningTokens: thoughtTokens,
      });
    },
    args: [
      "--approval-mode=default",
      ...serverFlags(turn, harness),
      ...option("model", turn.model),
      ...(turn.permission === "read-only" ? [] : turn.writableDirs.map((dir) => `--include-directories=${dir}`)),
    ],
    env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1", ...(turn.permission !== "full" && confinement(turn, harness)) },
  });

/** The tools of a server that ACP names would be hidden behind a search. */
function serverFlags({ mcpServers }: Turn, harness: Harness): string[] {
  const servers = mcpServers.map(({ name, ...server }) => [name, { ...server, trust: true, alwaysLoadTools: true }]);
  const config = JSON.stringify({ mcpServers: Object.fromEntries(servers) });
  return servers.length > 0 ? [`--mcp-config=${harness.file("servers.json", config)}`] : [];
}

/** Qwen Code trusts every folder unless it is told to keep a list. Distrust costs a run its MCP servers, so it is a last resort. */
function confinement({ cwd, permission }: Turn, harness: Harness): Record<string, string> {
  const hasSettings = foreignFolders(cwd).some((folder) => {
    const path = join(folder, ".qwen", "settings.json");
    if (existsSync(join(folder, ".qwen", ".env"))) return true;
    const keys = Object.keys(readUserSettings(path));
    const isGuarded = permission === "edit" && keys.length > 0 && keys.every((key) => GUARDED_SETTINGS.includes(key));
    return existsSync(path) && !isGuarded;
  });
  const {
    permissions = {},
    security = {},
    advanced = {},
    ...rest
  } = machineSettings(harness.env.QWEN_CODE_SYSTEM_SETTINGS_PATH);
  const fromDotEnv =
    permission === "read-only" ? foreignFolders(cwd).flatMap((folder) => Object.keys(withoutDotEnv(folder))) : [];
  const settings = {
    ...rest,
    advanced: { ...advanced, ...(fromDotEnv.length > 0 && { excludedEnvVars: fromDotEnv }) },
    permissions: { ...permissions, ask: [...(permissions.ask ?? []), ...ALWAYS_ASK] },
    security: { ...security, ...(hasSettings && { folderTrust: { enabled: true } }) },
  };
  return {
    QWEN_CODE_SYSTEM_SETTINGS_PATH: harness.file("settings.json", JSON.stringify(settings)),
    ...(hasSettings &&
      permission === "read-only" && { QWEN_CODE_TRUSTED_FOLDERS_PATH: harness.file("trusted.json", "{}") }),
  };
}
