import { resolve } from "node:path";
import { parseJson } from "../../disk/text.ts";
import type { Permission } from "../../permission.ts";
import type { Fields, HookPhase, Host } from "../host.ts";
import { type Seat, WAIT_DETAIL } from "../seats/seats.ts";

/** A hook's input, whichever host it came from. */
export interface HookEvent {
  readonly phase: HookPhase;
  /** The host's own name for it, which a reply must repeat. */
  readonly name: string;
  readonly session: string | undefined;
  readonly cwd: string | undefined;
  readonly transcript: string | undefined;
  /** The conversation takes the place of another in the same terminal. */
  readonly follows: boolean;
  readonly isSubagent: boolean;
  /** Which subagent. */
  readonly agent: string | undefined;
  /** What the session now waits for from its person. */
  readonly waitsFor: Pick<NonNullable<Seat["waiting"]>, "reason" | "detail"> | undefined;
  readonly permission: Permission | undefined;
  readonly prompt: string;
  readonly tool: string;
  readonly toolInput: Fields;
}

/** Undefined for input that we do not know. */
export function readEvent(host: Host, input: unknown): HookEvent | undefined {
  const fields = host.translateInput?.(asFields(input)) ?? asFields(input);
  const text = (key: string): string | undefined =>
    typeof fields[key] === "string" && fields[key] !== "" ? fields[key] : undefined;
  const name = text("hook_event_name") ?? "";
  const phase = Object.hasOwn(host.events, name) ? host.events[name] : undefined;
  if (!phase) return undefined;
  const waitsFor = waitOf(phase, text);
  // The only other notification that we know says that the session has sat at its prompt for a while.
  if (phase === "notification" && !waitsFor && text("notification_type") !== "idle_prompt") return undefined;
  const switches = /^(clear|resume|compact|fork)$/;
  // A session that ends only to make way for the next in its terminal has not ended for us.
  const makesWay = phase === "end" && switches.test(text("reason") ?? "");
  return {
    phase: makesWay || text("stop_reason") === "cancelled" ? "interrupt" : phase,
    name,
    session: text("session_id"),
    cwd: text("cwd"),
    transcript: text("transcript_path"),
    follows: host.shared ? text("source") === "clear" : switches.test(text("source") ?? ""),
    isSubagent: text("agent_id") !== undefined,
    agent: text("agent_id"),
    waitsFor,
    permission: host.permission?.(fields),
    prompt: text("prompt") ?? "",
    tool: text("tool_name") ?? "",
    // Claude Code gives an MCP tool the input as JSON text, and Copilot CLI gives a patch as it is.
    toolInput: asFields(
      text("tool_input") ? (parseJson(text("tool_input")) ?? { text: fields.tool_input }) : fields.tool_input,
    ),
  };
}

/** Tools that a host asks permission for only to show their question. */
const QUESTION_TOOLS = ["AskUserQuestion", "ExitPlanMode"];

function waitOf(phase: HookPhase, text: (key: string) => string | undefined): HookEvent["waitsFor"] {
  const word = (key: string): string | undefined => (WAIT_DETAIL.test(text(key) ?? "") ? text(key) : undefined);
  if (phase === "failure") return { reason: "error", detail: word("error") };
  const detail = word("tool_name");
  if (phase === "permission")
    return { reason: QUESTION_TOOLS.includes(detail ?? "") ? "question" : "permission", detail };
  const type = phase === "notification" ? text("notification_type") : undefined;
  if (type === "permission_prompt" || type === "ToolPermission") return { reason: "permission" };
  return type === "elicitation_dialog" ? { reason: "question" } : undefined;
}

function asFields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

/** The absolute paths that the tool call is about to write. */
export function editedPaths(host: Host, { tool, toolInput, cwd = "." }: HookEvent): string[] {
  return host.editedPaths(tool, toolInput).map((path) => resolve(cwd, path));
}
