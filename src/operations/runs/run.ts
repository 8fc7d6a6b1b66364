import * as v from "valibot";
import { MAX_DELAY_MS, readConfig } from "../../config/config.ts";
import { openBus } from "../../config/which-bus.ts";
import { BusError } from "../../errors.ts";
import { PERMISSIONS } from "../../permission.ts";
import { maxTokensNote } from "../../runs/budget.ts";
import { MODES } from "../../runs/drivers/driver.ts";
import { getRun } from "../../runs/lifecycle.ts";
import { countEvents } from "../../runs/output.ts";
import { onBus } from "../../runs/participant.ts";
import { lastTurn, type Run } from "../../runs/run.ts";
import { continueRun, type RunRequest, startRun } from "../../runs/start.ts";
import { inNewWorktree } from "../../runs/worktree/create.ts";
import { refuseIfInWork } from "../../runs/worktree/land.ts";
import { oneLine } from "../../text.ts";
import { choice, count, duration, text, toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool, TIMED_OUT } from "../operation.ts";
import { next, type View } from "../text/view.ts";
import { allowanceFields } from "./allowance.ts";
import { callerOf, callerOnBus, openRuns, requireMay } from "./caller.ts";
import { howToGetResults } from "./reports.ts";
import { runId } from "./results.ts";
import { awaitRuns, renderWaited, type Waited } from "./wait.ts";

const prompt = text("the whole task, which must stand alone; - reads standard input", { stdin: true, file: true });
const wait = v.optional(
  duration("wait this long for the result; exit 1 unless it completes, 124 if it is still running"),
);
const limit = v.optional(
  v.pipe(v.number("must be a number of milliseconds"), v.minValue(0, "must be 0 (none) or more")),
);

export const maxTokens = v.optional(
  count("stop a turn that has used more tokens, where the CLI reports them as it goes"),
);

export const RunInput = v.strictObject({
  agent: v.pipe(v.string(), v.description("claude, codex, gemini, or as agents_probe lists")),
  prompt: v.string(),
  cwd: v.optional(v.string()),
  model: v.optional(v.string()),
  effort: v.optional(v.string()),
  timeoutMs: limit,
  idleTimeoutMs: limit,
  mode: v.optional(v.picklist(MODES)),
  permission: v.optional(v.picklist(PERMISSIONS)),
  worktree: toggle("on a new git branch"),
  base: v.optional(v.string()),
});

/** Every face starts its runs here. */
export function launch(
  { worktree, base, ...request }: RunRequest & { worktree?: boolean | undefined; base?: string | undefined },
  context: Context,
) {
  if (base !== undefined && !worktree)
    throw new BusError("invalid_input", "base chooses the commit of a worktree. Give worktree too, or leave base out.");
  if (request.allow?.length) requireMay(context, "allow");
  const capped = (ms: number | undefined): number | undefined => ms && Math.min(ms, MAX_DELAY_MS);
  const limits = { timeoutMs: capped(request.timeoutMs), idleTimeoutMs: capped(request.idleTimeoutMs) };
  const { bus, name } = callerOnBus(context);
  return started(
    startRun(readConfig().agents, { ...request, ...limits }, callerOf(context), (planned, store) => {
      const run = bus ? onBus(planned, bus, name) : planned;
      return worktree ? inNewWorktree(store, run, base) : run;
    }),
  );
}

function started(run: Run) {
  const { config } = openRuns();
  const { id, agent, permission, cwd } = run;
  const [name, branch] = [run.bus && id, run.worktree?.branch];
  return {
    sessionId: id,
    agent,
    status: "running",
    startedAt: lastTurn(run).startedAt,
    permission,
    cwd,
    name,
    branch,
    note: maxTokensNote(config, run),
  };
}

type Started = ReturnType<typeof started>;

/** With `--wait`, the result of `agents wait` joins that of the start. */
async function thenWait<T extends Started>(
  start: T,
  timeoutMs: number | undefined,
  context: Context,
): Promise<T & Partial<Waited>> {
  if (timeoutMs === undefined) return start;
  const waited = await awaitRuns([start.sessionId], "all", timeoutMs, undefined, context);
  return { ...start, ...waited, status: waited.sessions[0]?.status, result: waited.sessions[0]?.result };
}

function renderStarted(start: Started & Partial<Waited>, view: View): string {
  const { sessionId, agent, permission, cwd, sessions, questions } = start;
  if (sessions) return renderWaited({ sessions, questions }, view);
  const line = `Started ${view.bold(sessionId)}: ${agent} in ${oneLine(cwd)}, with ${permission} permission.`;
  return `${line}\n${start.note ? `${view.warn(start.note)}\n` : ""}${next(view, "To watch it", `agents output ${sessionId} --follow`)}`;
}

function exitCode({ timedOut, questions, status }: Started & Partial<Waited>): number {
  if (timedOut || questions) return TIMED_OUT;
  return status === "running" || status === "completed" ? 0 : 1;
}

export const run = defineOperation({
  summary: "Start another agent on a task, and return at once",
  examples: [
    'agents run claude "Fix the failing test in api/" --wait 10m',
    "agents run codex - --permission read-only < review.md",
  ],
  input: v.strictObject({
    agent: text("an id from agents probe"),
    prompt,
    cwd: v.optional(text("the folder to work in; else defaultCwd, else this one", { value: "DIR" })),
    model: v.optional(text("the model, as the agent's CLI names it", { value: "MODEL" })),
    effort: v.optional(text("the reasoning effort, such as low or high", { value: "LEVEL" })),
    timeout: v.optional(duration("stop each turn after this long")),
    idleTimeout: v.optional(duration("stop after this long without output; 0 for never")),
    mode: v.optional(choice(MODES, "spawn, or connect to a running OpenClaw gateway or opencode serve", "MODE")),
    permission: v.optional(choice(PERMISSIONS, "read-only, edit (the default) or full", "LEVEL")),
    ...allowanceFields,
    maxTokens,
    worktree: toggle("work in a new git worktree and branch, made from the last commit"),
    base: v.optional(text("make the worktree from this branch, tag or commit", { value: "REF" })),
    wait,
  }),
  positionals: ["agent", "prompt"],
  stays: ({ wait }) => !!wait,
  run: ({ timeout, idleTimeout, wait, ...request }, context) =>
    thenWait(launch({ ...request, timeoutMs: timeout, idleTimeoutMs: idleTimeout }, context), wait, context),
  render: renderStarted,
  exitCode,
});

export const runTool = defineTool({
  name: "agents_run",
  description:
    "Delegate to another agent CLI; returns at once. It cannot see your conversation, so the prompt must stand alone. Default permission: edit.",
  effect: "launches",
  input: RunInput,
  run: (input, context) => ({ ...launch(input, context), hint: howToGetResults(context) }),
});

function followUp(id: string, prompt: string, context: Context) {
  const { config, store } = openRuns();
  refuseIfInWork(getRun(store, id));
  const { bus, name } = callerOnBus(context);
  const run = continueRun(config, id, prompt, callerOf(context), (next) => {
    if (!next.bus) return next;
    // It reports to whoever gave it its latest prompt.
    if (bus && name && next.bus.root === bus.root) return onBus(next, bus, name);
    // The command of its MCP server is worked out again, since an upgrade may have moved it.
    return onBus(next, openBus(next.bus.root), next.bus.parent);
  });
  const resumed = lastTurn(run).resumed === true;
  const note = resumed ? undefined : `${run.agent} has no conversation to resume, so it sees only this prompt.`;
  return { ...started(run), resumed, messageCount: countEvents(store, run.id), note };
}

export const send = defineOperation({
  summary: "Give a run that has ended a further prompt, in the same conversation",
  examples: ['agents send run-1a2b3c4d "Now add a test for it" --wait 10m'],
  input: v.strictObject({ id: runId, prompt, wait }),
  positionals: ["id", "prompt"],
  stays: ({ wait }) => !!wait,
  run: ({ id, prompt, wait }, context) => thenWait(followUp(id, prompt, context), wait, context),
  render: renderStarted,
  exitCode,
});

export const sendTool = defineTool({
  name: "agents_send",
  description: "Give an ended run a further prompt. resumed:false means it lacks the earlier turns.",
  effect: "launches",
  input: v.strictObject({ sessionId: v.string(), prompt: v.string() }),
  run: ({ sessionId, prompt }, context) => ({
    ...followUp(sessionId, prompt, context),
    hint: howToGetResults(context, [sessionId]),
  }),
});
