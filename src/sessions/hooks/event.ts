import { resolve } from "node:path";
import { parseJson } from "../../disk/text.ts";
import type { Permission } from "../../permission.ts";
import type { Fields, HookPhase, Host } from "../host.ts";

/** A hook's input, whichever host it came from. */
export interface HookEvent {
  readonly phase: HookPhase;
  /** The host's own name for it, which a reply must repeat. */
  readonly name: string;
  readonly session: string | undefined;
  readonly cwd: string | undefined;
  /** The conversation takes the place of another in the same terminal. */
  readonly follows: boolean;
  readonly isSubagent: boolean;
  readonly permission: Permission | undefined;
  readonly prompt: string;
  readonly tool: string;
  readonly toolInput: Fields;
}

/** Undefined for input that we do not know. */
export function readEvent(host: Host, input: unknown): HookEvent | undefined {
  const fields = asFields(input);
  const text = (key: string): string | undefined =>
    typeof fields[key] === "string" && fields[key] !== "" ? fields[key] : undefined;
  const name = text("hook_event_name") ?? "";
  const phase = Object.hasOwn(host.events, name) ? host.events[name] : undefined;
  if (!phase) return undefined;
  const switches = /^(clear|resume|compact|fork)$/;
  // A session that ends only to make way for the next in its terminal has not ended for us.
  const makesWay = phase === "end" && switches.test(text("reason") ?? "");
  return {
    phase: makesWay || text("stop_reason") === "cancelled" ? "interrupt" : phase,
    name,
    session: text("session_id"),
    cwd: text("cwd"),
    follows: host.shared ? text("source") === "clear" : switches.test(text("source") ?? ""),
    isSubagent: text("agent_id") !== undefined,
    permission: host.permission?.(fields),
    prompt: text("prompt") ?? "",
    tool: text("tool_name") ?? "",
    // Claude Code gives an MCP tool the input as JSON text.
    toolInput: asFields(text("tool_input") ? parseJson(text("tool_input")) : fields.tool_input),
  };
}

function asFields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

/** The absolute paths that the tool call is about to write. */
export function editedPaths(host: Host, { tool, toolInput, cwd = "." }: HookEvent): string[] {
  return host.editedPaths(tool, toolInput).map((path) => resolve(cwd, path));
}
