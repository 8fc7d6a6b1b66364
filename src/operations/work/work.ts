import * as v from "valibot";
import { readConfig } from "../../config/config.ts";
import { bestEffort } from "../../errors.ts";
import { PERMISSIONS } from "../../permission.ts";
import { asksUs } from "../../runs/allowance.ts";
import { waitingApprovals } from "../../runs/approvals.ts";
import { maxTokensNote } from "../../runs/budget.ts";
import { type Descriptor, findDescriptor } from "../../runs/descriptors.ts";
import { createStore } from "../../runs/store.ts";
import { oneLine, printable, span } from "../../text.ts";
import { DEFAULT_BRANCH } from "../../work/branch.ts";
import { startDetached } from "../../work/detached.ts";
import { WorkLoop } from "../../work/loop.ts";
import { isAllDone, type WorkEvent, type WorkOrder, type WorkResult } from "../../work/order.ts";
import { summarise } from "../../work/summary.ts";
import { choice, count, duration, text, texts, toggle } from "../fields.ts";
import { type Context, defineOperation, defineTool } from "../operation.ts";
import { allowanceFields } from "../runs/allowance.ts";
import { maxTokens } from "../runs/run.ts";
import type { View } from "../text/view.ts";
import { DEFAULT_ATTEMPTS, orderFor } from "./order.ts";

const REDRAW_MS = 250;
const MOST_LINES = 16;

function renderEvent({ kind, task, text }: WorkEvent, view: View): string {
  const marks = {
    started: view.name("▸"),
    done: view.good("✓"),
    retry: view.warn("↻"),
    failed: view.bad("✗"),
    note: view.warn("!"),
  };
  const [first, ...rest] = printable(text).split("\n");
  const details = rest.length > MOST_LINES ? ["…", ...rest.slice(-MOST_LINES)] : rest;
  const head = [marks[kind], task && view.bold(task), first].filter(Boolean).join(" ");
  return [head, ...details.map((line) => view.dim(`    ${line}`))].join("\n");
}

function progressOf({ active, ended }: WorkLoop): string {
  const jobs = [...active].map(({ task, doing }) => `${task.id}: ${doing.text} ${span(Date.now() - doing.since)}`);
  const counts = [`${ended.done.length} done`, ...(ended.failed.length > 0 ? [`${ended.failed.length} failed`] : [])];
  return oneLine([...counts, ...(jobs.length > 0 ? jobs : ["waiting for another work"])].join(" · "));
}

/** Or the person would watch a run that seems to work, while it waits for them. */
function tellOfApprovals({ store, active, tell }: WorkLoop, told: Set<string>): void {
  for (const { id, sessionId, agent, text, next } of waitingApprovals(store)) {
    const task = [...active].find(({ job }) => job.record.turn?.run === sessionId)?.task.id;
    if (!task || told.has(id)) continue;
    told.add(id);
    tell({ kind: "note", task, text: `${agent} waits for your approval of: ${text}\n${next}` });
  }
}

function allowanceNote({ id, family }: Descriptor, { run: { allow, ask }, permission }: WorkOrder): string | undefined {
  if (asksUs(family) || !(allow || ask)) return undefined;
  const flags = allow && ask ? "--allow and --ask do" : allow ? "--allow does" : "--ask does";
  return `${flags} not apply to ${id}, whose CLI does not ask before each command. It runs whatever ${permission} permission lets it.`;
}

async function workHere(order: WorkOrder, context: Context): Promise<WorkResult> {
  const config = readConfig().agents;
  const loop = new WorkLoop(context.bus(), createStore(config), order, (event) => {
    // The work goes on when its terminal or pipe has gone.
    if (!context.json) bestEffort(() => context.emit(event, (view) => renderEvent(event, view)));
  });
  for (const agent of order.agents) {
    const notes = [
      maxTokensNote(config, { agent, mode: "spawn", maxTokens: order.run.maxTokens }),
      allowanceNote(findDescriptor(config, agent), order),
    ];
    for (const text of notes) if (text) loop.tell({ kind: "note", text });
  }
  const told = new Set<string>();
  const redraw = setInterval(() => {
    bestEffort(() => tellOfApprovals(loop, told));
    bestEffort(() => context.progress(progressOf(loop)));
  }, REDRAW_MS);
  try {
    return await loop.run();
  } finally {
    clearInterval(redraw);
    loop.standby.dismiss();
  }
}

function workDetached(order: WorkOrder) {
  startDetached(createStore(readConfig().agents), order);
  const { branch = null, check, starter } = order;
  const hint = `The work goes on by itself. End your turn: ${starter} gets one message when it is done or stuck.`;
  return { started: true, branch, check: check?.text ?? null, hint };
}

export const work = defineOperation({
  summary: "Have agents do the ready tasks, and collect what passes on one branch",
  examples: ['work --agent claude --agent codex --check "npm test" --review codex', "work --agent claude --in-place"],
  input: v.strictObject({
    agent: texts("an id from agents probe; repeat it to share the tasks out", { value: "AGENT" }),
    jobs: v.optional(count("how many tasks at once; else one less than maxConcurrent, and 1 in place")),
    check: v.optional(
      text("must pass on the merged result; it runs the agents' code, with no sandbox", { value: "COMMAND" }),
    ),
    prepare: v.optional(
      text("run in each new worktree, such as npm ci; it has no sandbox either", { value: "COMMAND" }),
    ),
    review: v.optional(text("an agent that reads each change, and must approve it", { value: "AGENT" })),
    attempts: v.optional(count("how often to try a task before it fails"), DEFAULT_ATTEMPTS),
    branch: v.optional(text(`the branch for the results; else ${DEFAULT_BRANCH}`, { value: "BRANCH" })),
    in_place: toggle("work in this folder itself, with no worktree, branch or review"),
    permission: v.optional(choice(PERMISSIONS, "read-only, edit (the default) or full", "LEVEL")),
    ...allowanceFields,
    maxTokens,
    model: v.optional(text("the model for the tasks, as the agents' CLIs name it", { value: "MODEL" })),
    timeout: v.optional(duration("stop each turn and each command after this long; a command else gets 30m")),
  }),
  stays: () => true,
  async run(request, context): Promise<WorkResult | ReturnType<typeof workDetached>> {
    const order = orderFor(request, context);
    return context.caller() === "person" && order.depth === 1 ? workHere(order, context) : workDetached(order);
  },
  render(result, view) {
    if ("started" in result) return result.hint;
    const [headline, ...rest] = summarise(result);
    return [`${isAllDone(result) ? view.good("✓") : view.bad("✗")} ${view.bold(headline)}`, ...rest];
  },
  exitCode: (result) => ("started" in result || isAllDone(result) ? 0 : 1),
});

export const workTool = defineTool({
  name: "agents_work",
  description:
    "Have agents do every open task, each in a worktree, then check, review and merge into one branch. End your turn: one message comes when it is done or stuck.",
  effect: "launches",
  input: v.strictObject({
    agents: v.pipe(v.array(v.string()), v.description("ids from agents_probe")),
    review: v.optional(v.pipe(v.string(), v.description("an agent that must approve each change"))),
    jobs: v.optional(count("tasks at once")),
    attempts: v.optional(count("default 3")),
    inPlace: toggle("no worktrees, branch or review"),
    branch: v.optional(v.string()),
    permission: v.optional(v.picklist(PERMISSIONS)),
    model: v.optional(v.string()),
  }),
  run: ({ agents, inPlace, ...request }, context) =>
    workDetached(orderFor({ ...request, agent: agents, in_place: inPlace }, context)),
});
