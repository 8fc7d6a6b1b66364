import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Harness, ToolRequest, Turn } from "./driver.ts";
import { textOf } from "./frames.ts";
import { mayWrite } from "./may-write.ts";

const LOOKING = ["read", "search", "think"];
const EDITING = ["edit", "delete", "move"];

/** Turns an ACP agent's tool calls into events, and answers its requests for permission. */
export class AcpCalls {
  refusedAny = false;
  private readonly turn: Turn;
  private readonly harness: Harness;
  private readonly titleIsCommand: boolean;
  /** Agents repeat a call's frames and fill in its fields by and by. */
  private readonly open = new Map<string, { call: ToolCallUpdate; announced: boolean }>();

  constructor(turn: Turn, harness: Harness, titleIsCommand: boolean) {
    this.titleIsCommand = titleIsCommand;
    this.turn = turn;
    this.harness = harness;
  }

  update(change: ToolCallUpdate, mustAnnounce = false): ToolCallUpdate {
    const callId = change.toolCallId;
    const known = this.open.get(callId);
    const call = { ...known?.call, ...change };
    const ended = call.status === "completed" || call.status === "failed";
    // CodeBuddy says "in progress" while a call's input still streams in, and "pending" once it has it all.
    const hasInput = textOf(call.rawInput) !== "{}" && change.status !== undefined;
    const isUnderWay = hasInput && (known !== undefined || change.status === "in_progress");
    const announced = known?.announced || mustAnnounce || ended || isUnderWay;
    if (announced && !known?.announced) {
      this.harness.emit({ type: "tool_use", tool: nameOf(call), callId, text: textOf(call.rawInput ?? call.title) });
    }
    this.open.set(callId, { call, announced });
    if (ended) {
      this.open.delete(callId);
      const text = textOf(change.content) || textOf(call.rawOutput);
      this.harness.emit({ type: "tool_result", callId, text, isError: call.status === "failed" || undefined });
    }
    return call;
  }

  async decide(
    { toolCall, options }: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const call = this.update(toolCall, true);
    const edited = EDITING.includes(call.kind ?? "") ? (call.locations ?? []).map(({ path }) => path) : [];
    const held = this.harness.whyNotEdit(edited);
    const allowed =
      held === undefined && (this.allows(call) || !(await this.harness.whyRefused(this.requestOf(call), withdrawn)));
    if (withdrawn.aborted) return { outcome: { outcome: "cancelled" } };
    if (!allowed) {
      this.refusedAny = true;
      this.harness.denied(held ?? `${call.kind ?? "tool"} ${this.requestOf(call).command ?? call.title ?? ""}`);
    }
    // Never "always", which agents save in the user's settings.
    const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  /** A title is prose unless the agent is known to put the command there, and prose proves nothing. */
  private requestOf(call: ToolCallUpdate): ToolRequest {
    const { kind, title, rawInput, locations } = call;
    const command = (rawInput as { command?: unknown } | undefined)?.command ?? (this.titleIsCommand && title);
    if (kind === "execute" && typeof command === "string") return { tool: nameOf(call), command };
    const input = [title, ...(locations ?? []).map(({ path }) => path), textOf(rawInput)].filter(Boolean).join(" ");
    return { tool: nameOf(call), input };
  }

  private allows(call: ToolCallUpdate): boolean {
    const { turn } = this;
    const kind = call.kind ?? "other";
    if (turn.permission === "full" || LOOKING.includes(kind)) return true;
    if (kind === "other") return turn.mcpServers.some(({ name }) => isToolOf(name, nameOf(call)));
    const paths = (call.locations ?? []).map(({ path }) => path);
    return EDITING.includes(kind) && paths.length > 0 && paths.every((path) => mayWrite(turn, path));
  }
}

// Few agents fill in `name`. Gemini CLI puts an MCP tool's in the call's id, and others put it in the title.
function nameOf({ kind, name, title, toolCallId }: ToolCallUpdate): string {
  if (kind && kind !== "other") return kind;
  return name ?? /^(mcp_.+?)__/.exec(toolCallId)?.[1] ?? title ?? "tool";
}

function isToolOf(server: string, tool: string): boolean {
  return [`${server}_`, `mcp_${server}_`, `mcp__${server}__`].some((prefix) => tool.startsWith(prefix));
}
