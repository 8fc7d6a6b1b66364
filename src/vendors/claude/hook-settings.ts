import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText, isObject, parseEditedObject } from "../../disk/text.ts";
import { resultOrError } from "../../errors.ts";
import { commandHook, GUARDED_TOOLS, hookSetting, isOurHook, toolHook } from "../../sessions/hooks/conventions.ts";
import type { Plan, Setting } from "../../sessions/host.ts";
import { exists } from "../../system/files.ts";
import { isFile, locate } from "../../system/programs.ts";

/** The fields of its input that each hook passes to the MCP server. */
const TOOL_HOOKS: Readonly<Record<string, string[]>> = {
  UserPromptSubmit: ["permission_mode", "prompt"],
  PreToolUse: ["permission_mode", "agent_id", "cwd", "tool_name", "tool_input"],
  PostToolUse: ["permission_mode", "agent_id"],
  PostToolUseFailure: ["agent_id"],
  Stop: [],
  PermissionRequest: ["agent_id", "tool_name"],
  Notification: ["notification_type"],
  StopFailure: ["agent_id", "error"],
};

/**
 * A hook that calls our MCP server starts no process. But Copilot CLI reads a project's settings file too, and drops
 * the whole of one that contains such a hook. So where it is installed, or the user has hooks to lose, ours are commands.
 */
export function hookSettings(plan: Plan, settingsFile: string): Setting[] {
  // Copilot CLI runs `bash` or `powershell` in place of `command`, and Claude Code ignores both.
  const command = { ...commandHook(plan, "claude"), bash: "exit 0", powershell: "exit 0" };
  const hasCopilot = !plan.isGlobal && (locate("copilot") !== undefined || exists(join(plan.home, ".copilot")));
  const asCommands = hasCopilot || (!plan.isGlobal && hasOwnHooks(settingsFile));
  return [
    // These two come while the MCP server is not connected.
    hookSetting("claude", "SessionStart", command),
    hookSetting("claude", "SessionEnd", command),
    ...Object.entries(TOOL_HOOKS).map(([event, fields]) => {
      const [chosen, other] = asCommands ? [command, toolHook(...fields)] : [toolHook(...fields), command];
      const matcher = event === "PreToolUse" ? GUARDED_TOOLS : undefined;
      return hookSetting("claude", event, chosen, matcher, hasCopilot ? undefined : other);
    }),
  ];
}

function hasOwnHooks(settingsFile: string): boolean {
  const bytes = resultOrError(() => (isFile(settingsFile) ? readFileSync(settingsFile) : Buffer.alloc(0)));
  const hooks = bytes instanceof Error ? undefined : parseEditedObject(decodeText(bytes))?.hooks;
  return (
    isObject(hooks) &&
    Object.values(hooks)
      .flat()
      .some((group) => !isOurHook("claude", group))
  );
}
