// The one function that works out what needs the person. `status`, notices and the panel all show its result.

import { type Bus, RUN_ID } from "../../bus/layout.ts";
import { addressOf, type Message } from "../../bus/mail/message.ts";
import { pendingAsks } from "../../bus/mail/open-asks.ts";
import { personsAddress } from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import { summariseTasks } from "../../bus/tasks/list.ts";
import type { Config } from "../../config/config.ts";
import { explain, resultOrError } from "../../errors.ts";
import { waitingApprovals } from "../../runs/approvals.ts";
import { busRootOf, lastTurn, type Run } from "../../runs/run.ts";
import { findStore, type Store } from "../../runs/store.ts";
import { unseenFailures } from "../../runs/unseen-failures.ts";
import { type Participant, readRoster } from "../../sessions/roster.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import { shellWord } from "../../system/shell.ts";
import { plural, shorten } from "../../text.ts";
import { limitsHit } from "../../wake/limits-hit.ts";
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
  readonly since: string;
  /** The command that deals with it. A word in capitals is for the person to replace. */
  readonly next: string;
  /** What it concerns. With `kind` and `id`, this stays the same for as long as the need lasts. */
  readonly about: "message" | "request" | "participant" | "wake" | "run" | "task" | "work" | "branch" | "budget";
  readonly id: string;
  /** It is not any one bus's, and shows on all. */
  readonly shared?: true;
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
    () => failedRuns(store, bus?.root, participants),
    ...(bus
      ? [
          ...participants.map((each) => () => [...stuck(bus, each), ...asks(bus, each, participants)]),
          () => stuckTasks(tasks),
          () => limits(config, bus),
          () => unlanded(store, bus),
        ]
      : []),
  ];
  const needs = sources
    .flatMap((source) => orElse(source, []))
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || (a.since < b.since ? -1 : 1));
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

/** A failure is left to the agent that started the run, for as long as that one is there. */
function failedRuns(store: Store, root: string | undefined, participants: readonly Participant[]): Need[] {
  const isLookedAfter = ({ bus }: Run): boolean =>
    participants.some(({ name, activity }) => name === bus?.parent && (activity === "working" || activity === "idle"));
  return unseenFailures(store)
    .filter((run) => [undefined, root].includes(busRootOf(run)) && !isLookedAfter(run))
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
  const need = ({ id, from, to, subject, created_at }: Message): Need => {
    const next = `agent-bus answer ${id} TEXT --peer ${shellWord(addressOf(to))}`;
    return { kind: "ask", who: from, text: subject, since: created_at, next, about: "message", id };
  };
  if (activity === undefined && isPerson(bus, name)) return pendingAsks(bus, name).to_me.map(need);
  const isAway = (to: string): boolean =>
    !isRemote(to) && participants.some((each) => each.name === to && each.activity === "gone");
  const unheard = RUN_ID.test(name) ? pendingAsks(bus, name).from_me.filter(({ to }) => isAway(addressOf(to))) : [];
  return unheard.map(need);
}

function stuckTasks({ failed, abandoned }: Omit<ReturnType<typeof summariseTasks>, "counts">): Need[] {
  const failures = failed.map(({ id, title, why, since }): Need => {
    const text = shorten(`${shorten(title, 100)}: ${why}`, TEXT_CHARS);
    return { kind: "failed", who: id, text, since, next: `agent-bus task reopen ${shellWord(id)}`, about: "task", id };
  });
  const [first] = abandoned;
  if (!first) return failures;
  const text = `It stopped with ${plural(abandoned.length, "task")} under way. Started again, it goes on with them.`;
  const next = "agent-bus work --agent AGENT";
  return [...failures, { kind: "failed", who: "work", text, since: first.since, next, about: "work", id: first.id }];
}

function limits(config: Config, bus: Bus): Need[] {
  return limitsHit(config, bus).map((limit) => ({
    ...limit,
    id: limit.who,
    ...(limit.about === "budget" && { shared: true }),
  }));
}

function unlanded(store: Store, bus: Bus): Need[] {
  return unlandedWork(store, bus.root).map((work) => ({
    kind: "unlanded",
    ...work,
    about: RUN_ID.test(work.who) ? "run" : "branch",
    id: work.who,
  }));
}
