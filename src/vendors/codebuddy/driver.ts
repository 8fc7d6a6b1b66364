import { join, resolve } from "node:path";
import type { Driver, Harness, Turn } from "../../runs/drivers/driver.ts";
import { mayWrite } from "../../runs/drivers/may-write.ts";
import { confinement, driveStreamJson, spendByModel, toolRequest } from "../../runs/drivers/stream-json.ts";
import { readUserSettings } from "../../runs/drivers/user-settings.ts";
import { homeFolder, isWithin } from "../../system/paths.ts";

const EDIT_TOOLS = ["Write", "Edit", "MultiEdit"];

export const driveCodeBuddy: Driver = (turn, harness) =>
  driveStreamJson(turn, harness, {
    args: codeBuddyFlags(turn, harness),
    // Its `usage` covers the whole conversation, and `modelUsage` this process.
    inputIncludesCache: true,
    spend({ modelUsage, total_cost_usd }) {
      spendByModel(harness, modelUsage ?? {});
      harness.spendUsd(total_cost_usd);
    },
    async verdict(tool, input, withdrawn) {
      const path = EDIT_TOOLS.includes(tool) && typeof input?.file_path === "string" ? input.file_path : undefined;
      const isCovered = turn.permission === "full" || (path !== undefined && mayWrite(turn, path));
      const reason =
        harness.whyNotEdit(path === undefined ? [] : [path]) ??
        (isCovered ? undefined : await harness.whyRefused(toolRequest(tool, input), withdrawn));
      return { allowed: reason === undefined, reason };
    },
  });

export function codeBuddyFlags(turn: Turn, harness: Harness): string[] {
  // Its acceptEdits mode would write anywhere on the disk.
  return [
    "--permission-mode=default",
    ...confinement(turn, harness, isTrusted(turn.cwd, harness), { defer_loading: false }),
  ];
}

// Of CodeBuddy's glob patterns only `FOLDER/**` is understood. Any other counts as no trust.
function isTrusted(cwd: string, { env }: Harness): boolean {
  const settings = readUserSettings(
    join(env.CODEBUDDY_CONFIG_DIR || join(homeFolder(), ".codebuddy"), "settings.json"),
  );
  const patterns = Array.isArray(settings.trusteddirectories) ? settings.trusteddirectories.map(String) : [];
  const matches = (pattern: string): boolean =>
    pattern.endsWith("/**") ? isWithin(cwd, resolve(pattern.slice(0, -2))) : resolve(pattern) === cwd;
  return settings.trustall === true || patterns.some(matches);
}
