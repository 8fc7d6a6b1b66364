// The protocol of Claude Code, which CodeBuddy speaks with small differences.
import type { Harness, McpServer, Outcome, ToolRequest, Turn, Usage } from "./driver.ts";
import { framesOf, textOf, withoutResult } from "./frames.ts";
import { option } from "./options.ts";

interface Block {
  readonly type: string;
  readonly id?: string;
  readonly name?: string;
  readonly text?: string;
  readonly thinking?: string;
  readonly input?: unknown;
  readonly tool_use_id?: string;
  readonly content?: unknown;
  readonly is_error?: boolean;
}

type ToolInput = Readonly<Record<string, unknown>> | undefined;
type ByModel = Record<string, Record<string, number | undefined>>;

export interface Frame {
  readonly type: string;
  readonly subtype?: string;
  readonly session_id?: string;
  readonly message?: { readonly id?: string; readonly content?: Block[] | string; readonly usage?: Frame["usage"] };
  readonly request_id?: string;
  readonly request?: {
    readonly subtype: string;
    readonly tool_name: string;
    readonly input?: Readonly<Record<string, unknown>> & { readonly tool_input?: Readonly<Record<string, unknown>> };
  };
  readonly task_id?: string;
  readonly task_type?: string;
  readonly attempt?: number;
  readonly error_status?: number;
  readonly error?: unknown;
  readonly rate_limit_info?: { readonly status?: string; readonly resetsAt?: number };
  readonly errors?: unknown[];
  readonly is_error?: boolean;
  readonly result?: string;
  readonly permission_denials?: { readonly tool_name: string; readonly tool_input?: unknown }[];
  readonly usage?: { readonly output_tokens_details?: { readonly thinking_tokens?: number } } & ByModel[string];
  readonly total_cost_usd?: number;
  readonly modelUsage?: ByModel;
  readonly model_usage_since_last_result?: ByModel;
}

interface Dialect {
  readonly args: readonly string[];
  /** Reports what a `result` frame says this turn has cost. */
  spend(result: Frame): void;
  /** The input of each call to the model counts its cached tokens too. */
  readonly inputIncludesCache?: boolean;
  /** The reply to a PreToolUse hook on its edit tools, for a CLI that edits without asking. */
  beforeEdit?(input: Readonly<Record<string, unknown>>): object;
  /** The reply to a request for permission. */
  verdict(tool: string, input: ToolInput, withdrawn: AbortSignal): Promise<object>;
}

const WATCH_EDITS = {
  subtype: "initialize",
  hooks: { PreToolUse: [{ matcher: "Edit|Write|MultiEdit|NotebookEdit", hookCallbackIds: ["edit"] }] },
};
const NEXT_RESULT_MS = 120_000;
const SHELL_TOOLS = ["Bash", "PowerShell"];
const READING_TOOLS = ["Read", "Glob", "Grep", "WebSearch"];

/** The flags that both CLIs take for the turn's tools, folders and MCP servers. */
export function confinement(turn: Turn, harness: Harness, trusted: boolean, serverFields: object): string[] {
  const entry = ({ name, ...server }: McpServer) => [name, { type: "stdio", ...server, ...serverFields }];
  const servers = JSON.stringify({ mcpServers: Object.fromEntries(turn.mcpServers.map(entry)) });
  const readOnly = turn.permission === "read-only";
  return [
    // Taking tools away works even where the user's own settings would allow them.
    ...(readOnly ? [`--tools=${READING_TOOLS}`] : []),
    ...(readOnly || !trusted ? ["--setting-sources=user", "--strict-mcp-config"] : []),
    ...(readOnly ? [] : turn.writableDirs.map((dir) => `--add-dir=${dir}`)),
    ...(turn.mcpServers.length > 0 ? [`--mcp-config=${harness.file("mcp.json", servers)}`] : []),
    ...turn.mcpServers.map(({ name }) => `--allowedTools=mcp__${name}`),
    "--disallowedTools=AskUserQuestion,EnterPlanMode,ExitPlanMode",
  ];
}

export function toolRequest(tool: string, input: ToolInput): ToolRequest {
  const command = SHELL_TOOLS.includes(tool) ? input?.command : undefined;
  return typeof command === "string" ? { tool, command } : { tool, input: textOf(input) };
}

export function usageOf(usage: Frame["usage"], inputIncludesCache = false): Partial<Usage> {
  const cached = (usage?.cache_read_input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0);
  return {
    inputTokens: (usage?.input_tokens ?? 0) - (inputIncludesCache ? cached : 0),
    outputTokens: usage?.output_tokens,
    cacheReadTokens: usage?.cache_read_input_tokens,
    cacheWriteTokens: usage?.cache_creation_input_tokens,
    reasoningTokens: usage?.output_tokens_details?.thinking_tokens,
  };
}

export function spendByModel(harness: Harness, byModel: ByModel): void {
  for (const usage of Object.values(byModel)) {
    harness.spend({
      inputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      cacheReadTokens: usage.cacheReadInputTokens,
      cacheWriteTokens: usage.cacheCreationInputTokens,
      reasoningTokens: usage.thinkingTokens,
    });
  }
}

export async function driveStreamJson(turn: Turn, harness: Harness, dialect: Dialect): Promise<Outcome> {
  const agent = harness.launch([
    ...["-p", "--output-format", "stream-json", "--input-format", "stream-json", "--verbose"],
    ...dialect.args,
    ...option("model", turn.model),
    ...option("effort", turn.effort),
    ...option("resume", turn.conversation),
  ]);
  const send = (frame: object): void => agent.write(`${JSON.stringify(frame)}\n`);
  if (dialect.beforeEdit) send({ type: "control_request", request_id: "hooks", request: WATCH_EDITS });
  send({ type: "user", message: { role: "user", content: turn.prompt } });
  harness.onCancel(() => send({ type: "control_request", request_id: "cancel", request: { subtype: "interrupt" } }));

  let outcome: Outcome | undefined;
  let limit: Outcome = {};
  // While a subagent works in the background, the CLI stays and gives another result afterwards.
  const subagents = new Set<string | undefined>();
  const asked = new Map<string | undefined, AbortController>();
  for await (const frame of framesOf<Frame>(agent, harness)) {
    if (frame.subtype === "init" && frame.session_id) harness.remember(frame.session_id);
    if (frame.subtype === "task_started" && frame.task_type !== "local_bash") subagents.add(frame.task_id);
    if (frame.subtype === "task_notification" && subagents.delete(frame.task_id) && subagents.size === 0)
      harness.conclude(outcome, NEXT_RESULT_MS);
    if (frame.subtype === "init" || frame.type === "assistant") harness.conclude(undefined);
    if (frame.type === "assistant" || frame.type === "user") emitBlocks(turn, harness, frame);
    // One call to the model comes as a frame for each block, all with its id.
    if (frame.type === "assistant" && frame.message?.usage)
      harness.spendOnCall(frame.message.id ?? "", usageOf(frame.message.usage, dialect.inputIncludesCache));
    const { request, request_id } = frame;
    const respond = (response: object | undefined): void =>
      send({ type: "control_response", response: { subtype: "success", request_id, response } });
    if (request?.subtype === "can_use_tool") {
      const asking = new AbortController();
      asked.set(request_id, asking);
      // Not awaited: the person may take minutes, and the CLI may withdraw the request or die meanwhile.
      void dialect.verdict(request.tool_name, request.input, asking.signal).then((verdict) => {
        if (asked.delete(request_id) && !asking.signal.aborted) respond(verdict);
      });
    }
    if (frame.type === "control_cancel_request") asked.get(request_id)?.abort();
    if (request?.subtype === "hook_callback") respond(dialect.beforeEdit?.(request.input?.tool_input ?? {}));
    if (frame.subtype === "api_retry") {
      const problem = `The model's API answered ${frame.error_status ?? "nothing"} (${textOf(frame.error)}).`;
      // It would retry for minutes. One retry is enough for a token that only needed refreshing.
      if (frame.error_status === 401 && Number(frame.attempt) > 1) return { error: problem };
      harness.emit({ type: "status", text: `${problem} Retrying.` });
    }
    if (frame.rate_limit_info) limit = limitOf(frame.rate_limit_info);
    if (frame.type === "result" || frame.type === "error") {
      outcome = withResumeCheck({ ...limit, ...outcomeOf(harness, frame) });
      dialect.spend(frame);
      if (subagents.size === 0) harness.conclude(outcome);
      agent.end();
    }
  }
  const exit = await agent.exit;
  return outcome ?? withResumeCheck(withoutResult(exit));
}

function withResumeCheck(outcome: Outcome): Outcome {
  return { ...outcome, cannotResume: /No conversation found/i.test(outcome.error ?? "") };
}

function limitOf({ status, resetsAt }: NonNullable<Frame["rate_limit_info"]>): Outcome {
  if (status !== "rejected") return {};
  return { cause: "usage_limit", resetsAt: new Date(Number(resetsAt) * 1_000).toJSON() ?? undefined };
}

function outcomeOf(harness: Harness, frame: Frame): Outcome {
  for (const { tool_name, tool_input } of frame.permission_denials ?? [])
    harness.denied(`${tool_name} ${textOf(tool_input)}`);
  if (frame.type === "error" || frame.is_error || frame.subtype?.startsWith("error")) {
    return { error: textOf(frame.errors) || textOf(frame.error) || frame.result || frame.subtype || "" };
  }
  if (frame.result) harness.answer(frame.result);
  return {};
}

function emitBlocks(turn: Turn, harness: Harness, { type, message }: Frame): void {
  for (const block of Array.isArray(message?.content) ? message.content : []) {
    if (block.type === "text" && type === "assistant" && block.text) harness.emit({ type: "text", text: block.text });
    if (block.type === "thinking" && block.thinking) harness.emit({ type: "thinking", text: block.thinking });
    if (block.type === "tool_use") {
      const { name = "", id, input } = block;
      harness.emit({ type: "tool_use", tool: name, callId: id, text: textOf(input) });
      const isOffered = READING_TOOLS.includes(name) || name.startsWith("mcp__");
      if (turn.permission === "read-only" && !isOffered) harness.denied(`${name} ${textOf(input)}`);
    }
    if (block.type === "tool_result") {
      const isError = block.is_error || undefined;
      harness.emit({ type: "tool_result", callId: block.tool_use_id, text: textOf(block.content), isError });
    }
  }
}
