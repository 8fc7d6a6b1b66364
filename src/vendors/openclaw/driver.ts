import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { parseJson } from "../../disk/text.ts";
import type { Driver, Harness, Outcome, Turn } from "../../runs/drivers/driver.ts";
import { withoutResult } from "../../runs/drivers/frames.ts";
import { option } from "../../runs/drivers/options.ts";
import { sleep } from "../../sleep.ts";
import { homeFolder } from "../../system/paths.ts";
import { userFiles } from "./user-files.ts";

/** The document that each command prints as it ends. */
export interface Report {
  readonly ok?: boolean;
  /** Set by us, when it printed no document. */
  readonly instead?: Outcome;
  readonly status?: string;
  readonly error?: { readonly message?: string };
  readonly payloads?: { readonly text?: string; readonly isError?: boolean }[];
  readonly usage?: Partial<Record<"input" | "output" | "cacheRead" | "cacheWrite" | "reasoningTokens", number>> & {
    readonly cost?: { readonly total?: number };
  };
  readonly meta?: { readonly agentMeta?: Report; readonly error?: Report["error"]; readonly aborted?: boolean };
}

/** Every group of tools that can act beyond the run's folder. A denial outranks the user's own allow list. */
const BEYOND_FILES = ["runtime", "automation", "messaging", "nodes", "ui", "sessions", "agents", "media"];
const STATE_IN_USE = /Gateway is running|already (running|owns)|state (directory )?lock|is locked/i;

export const newSessionId = (): string => `agent-bus-${crypto.randomUUID()}`;

export const driveOpenClaw: Driver = async (turn, harness) => {
  const session = turn.conversation ?? newSessionId();
  // The supervisor keeps the deadline.
  const common = ["--json", "--timeout=0", `--message-file=${harness.file("prompt.txt", turn.prompt)}`];
  const args = [...common, ...option("model", turn.model), ...option("thinking", turn.effort)];
  const env = overlay(turn, harness);
  const runAgent = async (command: string[], conversation?: string): Promise<Outcome> => {
    let outcome: Outcome | undefined;
    const read = (report: Report): Outcome => {
      const error = report.error?.message;
      if (conversation && STATE_IN_USE.test(error ?? "")) return { error, cannotResume: true };
      if (conversation) harness.remember(conversation);
      outcome = outcomeOf(harness, report);
      harness.conclude(outcome);
      return outcome;
    };
    const report = await runCommand(harness, ["agent", ...command, ...args], env, read);
    return outcome ?? read(report);
  };
  const outcome = await runAgent(["--local", `--session-id=${session}`], session);
  if (!outcome.cannotResume || turn.conversation) return outcome;
  harness.emit({ type: "status", text: "OpenClaw is in use, so this turn runs apart and cannot be resumed." });
  return runAgent(["exec", `--cwd=${turn.cwd}`]);
};

/** A config that includes the user's own and then sets this turn's folder, tools and MCP servers. */
function overlay({ cwd, permission, mcpServers, args }: Turn, harness: Harness): Record<string, string> {
  const { env } = harness;
  const profile = args.includes("--profile") ? args[args.indexOf("--profile") + 1] : undefined;
  const { state, config: own } = userFiles(env, homeFolder(), profile);
  const writing = permission === "read-only" ? ["write", "edit", "apply_patch"] : [];
  const deny = [...BEYOND_FILES.map((group) => `group:${group}`), ...writing];
  const config = {
    $include: existsSync(own) ? own : undefined,
    agents: { defaults: { cwd } },
    tools: permission === "full" ? undefined : { deny, fs: { workspaceOnly: true } },
    mcp: { servers: Object.fromEntries(mcpServers.map(({ name, ...server }) => [name, server])) },
  };
  return {
    OPENCLAW_STATE_DIR: state,
    OPENCLAW_CONFIG_PATH: harness.file("openclaw.json", JSON.stringify(config)),
    OPENCLAW_INCLUDE_ROOTS: [dirname(own), env.OPENCLAW_INCLUDE_ROOTS].filter(Boolean).join(delimiter),
  };
}

export async function runCommand<T = object>(
  harness: Harness,
  args: string[],
  env: Record<string, string>,
  onReport?: (report: Report) => void,
): Promise<Report & Partial<T>> {
  const agent = harness.launch(args, { env });
  agent.end();
  let document = "";
  for await (const line of agent.lines) {
    if (document || line.startsWith("{")) document += line;
    else if (line.trim()) harness.emit({ type: "log", text: line });
    // Older builds linger after printing, so the document's end is not waited past.
    const report = /^[{}]/.test(line) && parseJson(document);
    if (!report) continue;
    onReport?.(report);
    await Promise.race([agent.exit, sleep(5_000)]);
    return report as Report & T;
  }
  const instead = withoutResult(await agent.exit);
  return { instead, error: { message: instead.error } } as Report & T;
}

function outcomeOf(harness: Harness, report: Report): Outcome {
  const { payloads = [], meta, usage = meta?.agentMeta?.usage } = report;
  for (const { text } of payloads) if (text) harness.emit({ type: "text", text });
  spend(harness, usage);
  const error = report.error ?? meta?.error;
  if (error) return report.instead ?? { error: error.message ?? "" };
  const failed = report.ok === false || (report.status ?? "ok") !== "ok" || meta?.aborted;
  if (!failed && (payloads.length === 0 || !payloads.every(({ isError }) => isError))) return {};
  return { error: payloads.at(-1)?.text ?? `OpenClaw ended the turn with status ${report.status ?? "error"}.` };
}

export function spend(harness: Harness, usage: Report["usage"]): void {
  harness.spend({
    inputTokens: usage?.input,
    outputTokens: usage?.output,
    cacheReadTokens: usage?.cacheRead,
    cacheWriteTokens: usage?.cacheWrite,
    reasoningTokens: usage?.reasoningTokens,
  });
  harness.spendUsd(usage?.cost?.total);
}
