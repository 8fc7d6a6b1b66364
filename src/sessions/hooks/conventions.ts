// Claude Code's form of hooks and config, which the other hosts have copied.

import { join } from "node:path";
import type { Permission } from "../../permission.ts";
import { commandInAnyShell } from "../../system/shell.ts";
import { type ConfigFile, type Fields, HOOK_TOOL, type HookPhase, type Plan, SERVER, type Setting } from "../host.ts";

export const HOOK_TIMEOUT_S = 10;

export const EVENTS: Readonly<Record<string, HookPhase>> = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  PreToolUse: "before-tool",
  PostToolUse: "after-tool",
  PostToolUseFailure: "after-tool",
  Stop: "stop",
  StopFailure: "failure",
  PermissionRequest: "permission",
  Notification: "notification",
  Interrupt: "interrupt",
  SessionEnd: "end",
};

/** The tools whose calls we may refuse: edits, and the ways to a parent's mail. */
export const GUARDED_TOOLS = "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|mcp__agent.bus__.*";

export function permissionOf({ permission_mode: mode }: Fields): Permission | undefined {
  if (!mode) return undefined;
  return mode === "plan" ? "read-only" : mode === "bypassPermissions" ? "full" : "edit";
}

export function stringsAmong(...values: unknown[]): string[] {
  return values.filter((value): value is string => typeof value === "string" && value !== "");
}

export function filesWritten(tool: string, input: Fields): string[] {
  return /^(Edit|Write|MultiEdit|NotebookEdit)$/.test(tool) ? stringsAmong(input.file_path, input.notebook_path) : [];
}

/** The files named by a patch in Codex's format. */
export function filesPatched(patch: unknown): string[] {
  const headers = String(patch).matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [...headers].map(([, path = ""]) => path.trim());
}

export function serverCommand({ program: [command, ...args] }: Pick<Plan, "program">, ...flags: string[]): Fields {
  return { command, args: [...args, "mcp", ...flags] };
}

/**
 * Claude Code and CodeBuddy read the same file. `defer_loading` keeps CodeBuddy from hiding the tools. `alwaysLoad`,
 * which release 0.1 wrote, is taken out, since either value overrules what each tool asks of Claude Code.
 */
export function mcpJson(plan: Plan, userFile: string): ConfigFile {
  return {
    paths: [join(plan.folder, ".mcp.json")],
    userFile: { path: userFile, under: ["projects", plan.folder] },
    settings: [
      { at: ["mcpServers", SERVER], fields: { ...serverCommand(plan), alwaysLoad: undefined, defer_loading: false } },
    ],
  };
}

export function approvals({ tools, isGlobal }: Plan): Setting[] {
  return [
    // At user level this would start any program that a cloned repository calls by our server's name.
    ...(isGlobal ? [] : [{ at: ["enabledMcpjsonServers"], items: [SERVER] }]),
    { at: ["permissions", "allow"], items: tools.map((tool) => `mcp__${SERVER}__${tool}`) },
  ];
}

export function commandHook({ program }: Plan, host: string, timeout = HOOK_TIMEOUT_S): Fields {
  return { type: "command", command: `${commandInAnyShell(program)} hook ${host}`, timeout };
}

/** A hook that calls the running MCP server with these fields of its input, and so starts no process. */
export function toolHook(...fields: string[]): Fields {
  const input = Object.fromEntries(["hook_event_name", "session_id", ...fields].map((key) => [key, `\${${key}}`]));
  return { type: "mcp_tool", server: SERVER, tool: HOOK_TOOL, input, timeout: HOOK_TIMEOUT_S };
}

export function hookSetting(
  host: string,
  event: string,
  handler: Fields,
  matcher?: string,
  orHandler?: Fields,
): Setting {
  const groupOf = (only: Fields): Fields[] => [{ ...(matcher && { matcher }), hooks: [only] }];
  return {
    at: ["hooks", event],
    items: groupOf(handler),
    ...(orHandler && { orItems: groupOf(orHandler) }),
    isOurs: (group) => isOurHook(host, group),
  };
}

/** Whether an item of a list under `hooks` is one that setup wrote, in this release or an earlier one. */
export function isOurHook(host: string, group: unknown): boolean {
  const handlers = (group as Fields | null)?.hooks;
  const handler: Fields | null = Array.isArray(handlers) && handlers.length === 1 ? handlers[0] : null;
  return (
    (handler?.server === SERVER && handler.tool === HOOK_TOOL) || String(handler?.command).endsWith(` hook ${host}`)
  );
}
