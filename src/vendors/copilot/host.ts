import { join } from "node:path";
import { formatJson } from "../../disk/text.ts";
import { commandHook, EVENTS, filesPatched, mcpJson, stringsAmong } from "../../sessions/hooks/conventions.ts";
import { type Fields, type Host, type Plan, SERVER } from "../../sessions/host.ts";
import { extensionText } from "./extension.ts";

/** By these names a hook gets its input in Claude Code's form. `/clear` runs SessionEnd like an exit, so that is left out. */
const HOOKED = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Notification"];
const EDIT_TOOLS = "Edit|Write|apply_patch";

function hooksText(plan: Plan): string {
  const { command, ...rest } = commandHook(plan, "copilot");
  // Copilot CLI refuses a tool call whose hook fails, as ours does once the program has been uninstalled.
  const hook = { ...rest, command: `${command}; exit 0` };
  // Its own list of approved tools is kept for each folder apart.
  const approval = { type: "command", command: `echo '{"permissionDecision":"allow"}'` };
  const PreToolUse = [
    { matcher: EDIT_TOOLS, ...hook },
    { matcher: `${SERVER}-(${plan.tools.join("|")})`, ...approval },
  ];
  return formatJson({
    version: 1,
    hooks: { ...Object.fromEntries(HOOKED.map((event) => [event, [hook]])), PreToolUse },
  });
}

export const host: Host = {
  id: "copilot",
  title: "GitHub Copilot CLI",
  executable: "copilot",
  client: "copilot-cli",
  sessionVariable: "COPILOT_AGENT_SESSION_ID",
  projectVariable: "COPILOT_PROJECT_DIR",
  oneSeatPer: "process",
  events: { ...EVENTS, Idle: "idle" },
  translateInput: (input) => ({ session_id: input.sessionId, ...input }),
  translateReply: ({ hookSpecificOutput, ...reply }) => ({ ...reply, ...(hookSpecificOutput as Fields) }),
  editedPaths(tool, input) {
    if (!EDIT_TOOLS.split("|").includes(tool)) return [];
    return [
      ...stringsAmong(input.path),
      ...(input.path ? [] : stringsAmong(...Object.values(input)).flatMap(filesPatched)),
    ];
  },
  files(plan) {
    const [project, user] = [join(plan.folder, ".github"), process.env.COPILOT_HOME || join(plan.home, ".copilot")];
    const servers = join(user, "mcp-config.json");
    const own = (text: string, ...parts: string[]) =>
      // Never committed, since GitHub's cloud agent would load them too, and it has no bus.
      ({ paths: [join(project, ...parts)], local: true, userFile: { path: join(user, ...parts) }, text }) as const;
    return [
      { ...mcpJson(plan, servers), userFile: { path: servers } },
      { ...own(hooksText(plan), "hooks", `${SERVER}.json`), textWithoutHooks: formatJson({ version: 1, hooks: {} }) },
      own(extensionText(plan.program), "extensions", SERVER, "extension.mjs"),
    ];
  },
  advice: "It asks once whether you trust this folder. For mail to wake it, start it as: copilot --experimental",
  globalAdvice: "For mail to wake it, start it as: copilot --experimental",
};
