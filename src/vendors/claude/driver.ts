import { join, sep } from "node:path";
import type { Driver, Harness } from "../../runs/drivers/driver.ts";
import {
  confinement,
  driveStreamJson,
  type Frame,
  spendByModel,
  toolRequest,
  usageOf,
} from "../../runs/drivers/stream-json.ts";
import { projectFolders, readUserSettings } from "../../runs/drivers/user-settings.ts";
import { homeFolder } from "../../system/paths.ts";

export const driveClaude: Driver = (turn, harness) =>
  driveStreamJson(turn, harness, {
    // `full` approves each request, since Claude Code refuses its bypass mode to root.
    args: [
      ...confinement(turn, harness, isTrusted(turn.cwd, harness), {}),
      `--permission-mode=${turn.permission === "read-only" ? "default" : "acceptEdits"}`,
      "--permission-prompt-tool=stdio",
    ],
    spend: (result) => spend(harness, result),
    ...(turn.mcpServers.length > 0 &&
      turn.permission !== "read-only" && { beforeEdit: (input) => checkHolds(harness, input) }),
    async verdict(tool, input, withdrawn) {
      const message =
        turn.permission === "full" ? undefined : await harness.whyRefused(toolRequest(tool, input), withdrawn);
      return message === undefined ? { behavior: "allow", updatedInput: input } : { behavior: "deny", message };
    },
  });

function checkHolds(harness: Harness, { file_path, notebook_path }: Readonly<Record<string, unknown>>): object {
  const reason = harness.whyNotEdit([file_path, notebook_path].filter((path) => typeof path === "string"));
  const refusal = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
  return reason ? { hookSpecificOutput: refusal } : {};
}

// Headless, Claude Code would run any folder's hooks without asking.
function isTrusted(cwd: string, { env }: Harness): boolean {
  const { projects } = readUserSettings(join(env.CLAUDE_CONFIG_DIR || homeFolder(), ".claude.json"));
  const known = (projects ?? {}) as Record<string, { hasTrustDialogAccepted?: boolean } | undefined>;
  return projectFolders(cwd).some((folder) => known[folder.replaceAll(sep, "/")]?.hasTrustDialogAccepted === true);
}

// `modelUsage` would count the earlier turns again, and `usage` leaves out subagents.
function spend(harness: Harness, { model_usage_since_last_result: byModel, usage, total_cost_usd }: Frame): void {
  if (byModel) spendByModel(harness, byModel);
  else harness.spend(usageOf(usage));
  const costs = Object.values(byModel ?? {}).flatMap(({ costUSD }) => costUSD ?? []);
  if (costs.length === 0) harness.spendUsdUpTo(total_cost_usd);
  for (const cost of costs) harness.spendUsd(cost);
}
