// The one function that works out what needs the person. `status`, notices and the panel all show its result.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type Bus, participantPath, RUN_ID } from "../../bus/layout.ts";
import { firstIdAt } from "../../bus/mail/ids.ts";
import { inboxFiles } from "../../bus/mail/mailbox.ts";
import { addressOf, type Message, readGoodMessage } from "../../bus/mail/message.ts";
import { pendingAsks } from "../../bus/mail/open-asks.ts";
import { personsAddress } from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { summariseTasks } from "../../bus/tasks/list.ts";
import type { Config } from "../../config/config.ts";
import { explain, resultOrError } from "../../errors.ts";
import { waitingApprovals } from "../../runs/approvals.ts";
import { overBudget } from "../../runs/budget.ts";
import { isPaused } from "../../runs/pause.ts";
import { busRootOf, lastTurn, type Run } from "../../runs/run.ts";
import { findStore, readRun, type Store } from "../../runs/store.ts";
import { unseenFailures } from "../../runs/unseen-failures.ts";
import { type Participant, readRoster } from "../../sessions/roster.ts";
import { readSeat } from "../../sessions/seats/seats.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import { shellWord } from "../../system/shell.ts";
import { plural, shorten } from "../../text.ts";
import { limitsHit } from "../../wake/limits-hit.ts";
import { type Job, jobsOf } from "../../work/job.ts";
import { unlandedWork } from "../../work/unlanded.ts";
import { itemText } from "../participants/item-text.ts";

/** In the order in which they are shown: first those that keep someone waiting. */
const KINDS = ["approval", "prompt", "ask", "blocked", "limit", "failed", "unlanded"] as const;
const TEXT_CHARS = 1_000;

export interface Need {
  readonly kind: (typeof KINDS)[number];
  readonly who: string;
  /** It may hold a peer's words. */
  readonly text: string;
  /** The start of an ask's body. */
  readonly detail?: string | undefined;
  readonly since: string;
  /** The command that deals with it. A word in capitals is for the person to replace. */
  readonly next: string;
  /** Where `next` must be run, if that matters. */
  readonly folder?: string | undefined;
  /** What it concerns. With `kind` and `id`, this stays the same for as long as the need lasts. */
  readonly about: "message" | "request" | "participant" | "wake" | "run" | "task" | "work" | "branch" | "budget";
  readonly id: string;
  /** It is not any one bus's, and shows on all. */
  readonly shared?: true;
  /** The person brought it about, so it gives no notice. */
  readonly quiet?: true | undefined;
}

export function byUrgency(a: Need, b: Need): number {
  return KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || Number(a.since > b.since) - Number(a.since < b.since);
}

export interface Situation {
  readonly needs: Need[];
  readonly participants: Participant[];
  readonly tasks: ReturnType<typeof summariseTasks>["counts"];
  /** Why some needs may be missing. */
  readonly problems: string[];
}

/** With no bus, only the needs of runs that have none. One source that fails hides no other. */
export function whatNeedsYou(config: Config, bus: Bus | undefined): Situation {
  const store = findStore(config.agents);
  const problems: string[] = [];
  const orElse = <T>(read: () => T, fallback: T): T => {
    const result = resultOrError(read);
    if (result instanceof Error) problems.push(explain(result).message);
    return result instanceof Error ? fallback : result;
  };
  const participants = bus ? orElse(() => readRoster(bus, () => 0).participants, []) : [];
  const noTasks = { counts: { waiting: 0, ready: 0, taken: 0, failed: 0 }, failed: [], abandoned: [] };
  const tasks = bus ? orElse(() => summariseTasks(tasksOn(bus)), noTasks) : noTasks;
  const sources = [
    () => approvals(store, bus?.root),
    () => spentBudget(config, store),
    () => failedRuns(store, bus, participants),
    ...(bus
      ? [
          ...participants.map((each) => () => [...stuck(bus, each), ...asks(bus, each, participants)]),
          () => stuckTasks(store, bus, tasks),
          () => limits(config, bus),
          () => unlanded(store, bus),
        ]
      : []),
  ];
  const needs = sources.flatMap((source) => orElse(source, [])).sort(byUrgency);
  return { needs, participants, tasks: tasks.counts, problems: [...new Set(problems)] };
}

function approvals(store: Store, root: string | undefined): Need[] {
  return waitingApprovals(store)
    .filter(({ bus }) => bus === undefined || bus === root)
    .map(({ id, sessionId, bus, text, since, next }) => ({
      ...{ kind: "approval", who: sessionId, text, since, next, about: "request", id },
      ...(bus === undefined && { shared: true }),
    }));
}

/** Whether the agent that started a failed run has heard of it, or still can. */
function isLookedAfter(bus: Bus, run: Run, participants: readonly Participant[]): boolean {
  const parent = run.bus?.parent;
  if (parent === undefined || isPerson(bus, parent)) return false;
  if (participants.some(({ name, activity }) => name === parent && activity !== "gone")) return true;
  // A name that no agent has used is that of the person's own scripts.
  if (!RUN_ID.test(parent) && !readSeat(bus, parent)) return false;
  const earliest = firstIdAt(Date.parse(lastTurn(run).startedAt));
  const isReport = (file: string): boolean =>
    file >= earliest && readGoodMessage(participantPath(bus, parent, "inbox", file))?.from === run.id;
  return !inboxFiles(bus, parent).some(isReport);
}

function failedRuns(store: Store, bus: Bus | undefined, participants: readonly Participant[]): Need[] {
  return unseenFailures(store)
    .filter((run) => [undefined, bus?.root].includes(busRootOf(run)) && !(bus && isLookedAfter(bus, run, participants)))
    .map((run) => {
      const { error = "It failed.", endedAt = "" } = lastTurn(run).ending ?? {};
      const [who, text] = [run.id, shorten(`${run.agent}: ${error}`, TEXT_CHARS)];
      return {
        ...{ kind: "failed", who, text, since: endedAt, next: `agent-bus agents status ${who}`, about: "run", id: who },
        ...(busRootOf(run) === undefined && { shared: true }),
      };
    });
}

function stuck(bus: Bus, participant: Participant): Need[] {
  const { name, waiting, session } = participant;
  const base = { who: name, about: "participant", id: name } as const;
  const tell = (text: string): string => `agent-bus send ${shellWord(name)} ${text} --peer ${personsAddress(bus)}`;
  if (waiting?.reason === "error")
    return [{ ...base, kind: "failed", text: waiting.text, since: waiting.since, next: tell('"Go on"') }];
  if (waiting) {
    const text = `${waiting.text}. Answer in its ${session?.host ?? "own"} window.`;
    return [{ ...base, kind: "prompt", text, since: waiting.since, next: `agent-bus state ${shellWord(name)}` }];
  }
  // Each site calls its own person.
  if ("problem" in participant || participant.phase !== "blocked" || isRemote(name) || isPerson(bus, name)) return [];
  const text = shorten(
    participant.blockers.map(itemText).join("; ") || participant.now || "It gave no reason.",
    TEXT_CHARS,
  );
  return [{ ...base, kind: "blocked", text, since: participant.updated_at ?? "", next: tell("TEXT") }];
}

/** A person's open asks, and those of a run to someone who is not there to answer. */
function asks(bus: Bus, { name, activity }: Participant, participants: readonly Participant[]): Need[] {
  const need = ({ id, from, to, subject, body, created_at }: Message): Need => {
    const next = `agent-bus answer ${id} TEXT --peer ${shellWord(addressOf(to))}`;
    const rest = body.length > TEXT_CHARS ? `\nThe rest: agent-bus show ${id}` : "";
    const detail = shorten(body.trim(), TEXT_CHARS) + rest || undefined;
    return { kind: "ask", who: from, text: subject, detail, since: created_at, next, about: "message", id };
  };
  if (activity === undefined && isPerson(bus, name)) return pendingAsks(bus, name).to_me.map(need);
  const isAway = (to: string): boolean =>
    !isRemote(to) && participants.some((each) => each.name === to && each.activity === "gone");
  const unheard = RUN_ID.test(name) ? pendingAsks(bus, name).from_me.filter(({ to }) => isAway(addressOf(to))) : [];
  return unheard.map(need);
}

function stuckTasks(
  store: Store,
  bus: Bus,
  { failed, abandoned }: Omit<ReturnType<typeof summariseTasks>, "counts">,
): Need[] {
  const failures = failed.map(({ id: who, number, title, why, since }): Need => {
    const text = shorten(`${shorten(title, 100)}: ${why}`, TEXT_CHARS);
    // On the home bus two projects may each have a task of this id.
    const id = bus.isHome ? `${who}#${number}` : who;
    return { kind: "failed", who, text, since, next: `agent-bus task reopen ${shellWord(id)}`, about: "task", id };
  });
  const firstOfEach = new Map(abandoned.toReversed().map((task) => [task.work, task]));
  const works = [...firstOfEach.values()].map(({ work: id, since, workspace }): Need => {
    const count = abandoned.filter(({ work }) => work === id).length;
    const jobs = jobsOf(store, bus).filter(({ record }) => record.work?.token === id);
    const known = jobs[0]?.record.work;
    const text = `It stopped with ${plural(count, "task")} under way. Started again${known ? "" : " with the same flags"}, it goes on.`;
    const next = known?.command ?? "agent-bus work --agent AGENT";
    const folder = known?.folder ?? resolve(bus.root, workspace ?? ".");
    return {
      kind: "failed",
      who: "work",
      text,
      next,
      folder,
      about: "work",
      id,
      ...howItStopped(store, bus, jobs, since),
    };
  });
  return [...failures, ...works];
}

/** A `work` does not record its end. A run that `stop` cancelled tells when and by whom; else its last step must do. */
function howItStopped(store: Store, bus: Bus, jobs: readonly Job[], takenAt: string): Pick<Need, "since" | "quiet"> {
  const [stop] = jobs
    .flatMap(({ record }) => (record.turn && readRun(store, record.turn.run)) ?? [])
    .flatMap((run) => lastTurn(run).ending ?? [])
    .filter(({ cancelledBy }) => cancelledBy?.isStop)
    .sort((a, b) => Date.parse(a.endedAt) - Date.parse(b.endedAt));
  if (stop) return { since: stop.endedAt, quiet: stop.cancelledBy?.isPerson || undefined };
  const saved = jobs.flatMap(({ path }) => statSync(path, { throwIfNoEntry: false })?.mtime.toISOString() ?? []);
  return { since: saved.sort().at(-1) ?? takenAt, quiet: isPaused(bus.root) || undefined };
}

function limits(config: Config, bus: Bus): Need[] {
  return limitsHit(config, bus).map((limit) => ({ ...limit, id: limit.who }));
}

function spentBudget(config: Config, store: Store): Need[] {
  const over = overBudget(config, store);
  if (!over) return [];
  const [since, next] = [new Date(over.since).toISOString(), "agent-bus agents usage --since 24h"];
  return [{ kind: "limit", who: "budget", text: over.text, since, next, about: "budget", id: "budget", shared: true }];
}

function unlanded(store: Store, bus: Bus): Need[] {
  return unlandedWork(store, bus.root).map((work) => ({
    kind: "unlanded",
    ...work,
    about: RUN_ID.test(work.who) ? "run" : "branch",
    id: work.who,
  }));
}
