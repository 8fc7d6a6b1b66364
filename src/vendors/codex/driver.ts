import { SANDBOX_MODES } from "../../permission.ts";
import type { Driver, Harness, Outcome, Turn } from "../../runs/drivers/driver.ts";
import { framesOf, textOf, withoutResult } from "../../runs/drivers/frames.ts";
import { option } from "../../runs/drivers/options.ts";
import { projectFolders } from "../../runs/drivers/user-settings.ts";
import { makeWritableRoots } from "./writable-roots.ts";

interface Item {
  readonly id: string;
  readonly type: string;
  readonly status?: string;
  readonly text?: string;
  readonly message?: string;
  readonly command?: string;
  readonly aggregated_output?: string;
  readonly changes?: { readonly kind: string; readonly path: string }[];
  readonly server?: string;
  readonly tool?: string;
  readonly arguments?: unknown;
  readonly query?: string;
  readonly result?: { readonly content?: unknown } | null;
  readonly error?: { readonly message: string } | null;
}

interface Frame {
  readonly type: string;
  readonly thread_id?: string;
  readonly item?: Item;
  readonly message?: string;
  readonly error?: { readonly message?: string };
  readonly usage?: Record<string, number | undefined>;
}

/** Codex itself would wait for the network for ever. */
const OFFLINE_MS = 120_000;
const SANDBOX_REFUSAL = /read-only file system|operation not permitted/i;

export const driveCodex: Driver = async (turn, harness) => {
  if (turn.permission === "edit") makeWritableRoots(turn.cwd);
  const agent = harness.launch(argumentsFor(turn, harness), {
    onLog(line) {
      const refusal = /patch rejected: .*/.exec(line);
      if (refusal) harness.denied(refusal[0]);
    },
  });
  agent.end(turn.prompt);
  let outcome: Outcome | undefined;
  let started = false;
  let offlineSince: number | undefined;
  for await (const frame of framesOf<Frame>(agent, harness)) {
    const message = frame.type === "error" ? (frame.message ?? "") : "";
    offlineSince = message.includes("waiting for network") ? (offlineSince ?? Date.now()) : undefined;
    if (Date.now() - (offlineSince ?? Date.now()) > OFFLINE_MS)
      return { error: `Codex cannot reach its model: ${message}` };
    if (/Reconnecting\D+[2-9].*\b401\b/.test(message)) return { error: message };
    if (message) harness.emit({ type: "status", text: message });
    if (frame.thread_id) {
      started = true;
      harness.remember(frame.thread_id);
    }
    if (frame.item) emitItem(harness, frame.type, frame.item);
    if (frame.type === "turn.failed") outcome = { error: frame.error?.message ?? "" };
    if (frame.type === "turn.completed") {
      spend(harness, frame.usage ?? {});
      outcome = {};
    }
    if (frame.type === "turn.failed" || frame.type === "turn.completed") harness.conclude(outcome);
  }
  const exit = await agent.exit;
  const cannotResume = !started && /no rollout|not found|no (saved )?(session|thread)/i.test(exit.exitMessage);
  return outcome ?? { ...withoutResult(exit), cannotResume };
};

function argumentsFor(turn: Turn, { env }: Harness): string[] {
  const { permission, cwd, model, effort, conversation, mcpServers, writableDirs } = turn;
  // As under the other CLIs, a server gets the run's variables: the agents that it starts may sign in with them.
  const env_vars = Object.keys(env);
  const settings: Record<string, unknown> = { approval_policy: "never", model_reasoning_effort: effort };
  for (const { name, ...server } of mcpServers) {
    settings[`mcp_servers.${name}`] = { ...server, env_vars, required: true, default_tools_approval_mode: "approve" };
  }
  // A trusted folder's hooks and MCP servers, and commands that a rule allows, would run outside the sandbox.
  const readOnly = permission === "read-only";
  if (readOnly)
    settings.projects = Object.fromEntries(projectFolders(cwd).map((dir) => [dir, { trust_level: "untrusted" }]));
  return [
    ...["exec", "--json", "--skip-git-repo-check", "--sandbox", SANDBOX_MODES[permission]],
    ...(readOnly ? ["--ignore-rules"] : writableDirs.map((dir) => `--add-dir=${dir}`)),
    ...Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : ["-c", `${key}=${toml(value)}`])),
    ...option("model", model),
    ...(conversation ? ["resume", conversation] : []),
    "-",
  ];
}

/** Strings, booleans and lists of strings are written in TOML as in JSON. */
function toml(value: unknown): string {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}=${toml(field)}`)}}`;
}

function spend(harness: Harness, usage: Record<string, number | undefined>): void {
  const { input_tokens = 0, cached_input_tokens = 0, cache_write_input_tokens = 0 } = usage;
  harness.spendUpTo({
    inputTokens: input_tokens - cached_input_tokens - cache_write_input_tokens,
    outputTokens: usage.output_tokens,
    cacheReadTokens: cached_input_tokens,
    cacheWriteTokens: cache_write_input_tokens,
    reasoningTokens: usage.reasoning_output_tokens,
  });
}

function emitItem(harness: Harness, phase: string, item: Item): void {
  const call = callOf(item);
  if (call && phase === "item.started") harness.emit({ type: "tool_use", callId: item.id, ...call });
  if (phase !== "item.completed") return;
  if (item.type === "reasoning" && item.text) harness.emit({ type: "thinking", text: item.text });
  if (item.type === "error") harness.emit({ type: "log", text: item.message ?? "" });
  if (item.type === "agent_message" && item.text) {
    harness.emit({ type: "text", text: item.text });
    harness.answer(item.text);
  }
  if (!call) return;
  const text = item.aggregated_output ?? item.error?.message ?? textOf(item.result?.content ?? item.status);
  const isError = item.status === "failed" || item.status === "declined" || undefined;
  harness.emit({ type: "tool_result", callId: item.id, text, isError });
  if (item.status === "declined" || (isError && SANDBOX_REFUSAL.test(text)))
    harness.denied(`${call.tool} ${call.text}`);
}

function callOf(item: Item): { tool: string; text: string } | undefined {
  if (item.type === "command_execution") return { tool: "shell", text: item.command ?? "" };
  if (item.type === "web_search") return { tool: "web_search", text: item.query ?? "" };
  if (item.type === "mcp_tool_call") return { tool: `mcp__${item.server}__${item.tool}`, text: textOf(item.arguments) };
  if (item.type !== "file_change") return undefined;
  return { tool: "apply_patch", text: textOf(item.changes?.map(({ kind, path }) => `${kind} ${path}`)) };
}
