import type { Bus } from "../../bus/layout.ts";
import { configOrDefaults } from "../../config/config.ts";
import { listRuns } from "../../runs/lifecycle.ts";
import { isPaused } from "../../runs/pause.ts";
import { busRootOf, isRunning, lastTurn, type Run, statusOf } from "../../runs/run.ts";
import { spentInLastDay } from "../../runs/spending.ts";
import { findStore } from "../../runs/store.ts";
import type { Participant } from "../../sessions/roster.ts";
import { isWithin } from "../../system/paths.ts";
import { shellWord } from "../../system/shell.ts";
import { type Need, whatNeedsYou } from "./needs-you.ts";

/** Of this user's latest ended runs, those of the last hour are listed. */
const ENDED_RUNS = 5;
const RECENT_MS = 3_600_000;
/** The needs whose command acts on a bus. A run is found by its id alone. */
const NEEDS_BUS: readonly Need["about"][] = ["message", "participant", "wake", "task", "work"];

function describeParticipant(participant: Participant) {
  const { name, activity, online, session } = participant;
  const { phase, now } = "problem" in participant ? { phase: undefined, now: participant.problem } : participant;
  return { name, activity, online, host: session?.host, phase, now };
}

function describeRun(run: Run, needs: readonly Need[]) {
  const { id, agent, wokenAs, task, turns } = run;
  const { startedAt, ending } = lastTurn(run);
  const waits = needs.some(({ kind, who }) => kind === "approval" && who === id);
  return {
    sessionId: id,
    agentId: agent,
    status: statusOf(run),
    activity: ending ? undefined : waits ? ("waiting for you" as const) : ("working" as const),
    title: turns[0].title,
    wokenAs,
    task: task?.id,
    startedAt,
    endedAt: ending?.endedAt,
    shared: busRootOf(run) === undefined ? (true as const) : undefined,
  };
}

/** All that `status` says of one bus, or with none of the runs outside any. A config that cannot be read is reported, and hides nothing else. */
export function readStatus(bus: Bus | undefined) {
  const { config, problem } = configOrDefaults();
  const store = findStore(config.agents);
  const { needs, participants, tasks, problems } = whatNeedsYou(config, bus);
  if (problem) problems.unshift(problem);
  const isRecent = (run: Run): boolean => Date.now() - Date.parse(lastTurn(run).ending?.endedAt ?? "") < RECENT_MS;
  const runs = listRuns(store, ENDED_RUNS).filter(
    (run) => [undefined, bus?.root].includes(busRootOf(run)) && (isRunning(run) || isRecent(run)),
  );
  return {
    name: bus?.name ?? "Outside any bus",
    root: bus?.root,
    paused: isPaused(bus?.root),
    needs_you: needs,
    participants: participants.map(describeParticipant),
    runs: runs.map((run) => describeRun(run, needs)),
    tasks,
    spent: { ...spentInLastDay(store), ...config.budget },
    problems: problems.length > 0 ? problems : undefined,
  };
}

export type Status = ReturnType<typeof readStatus>;

/** Makes each command right for a caller in `cwd`, and with `namesBus` for one who is on another bus or none. */
export function withCommandsFor(status: Status, cwd: string | undefined, namesBus: boolean): Status {
  const { root } = status;
  const needs_you = status.needs_you.map((need) => {
    const { folder, about } = need;
    const cd = folder !== undefined && !(cwd && isWithin(cwd, folder)) ? `cd ${shellWord(folder)} && ` : "";
    const flag = namesBus && root && NEEDS_BUS.includes(about) ? ` --root ${shellWord(root)}` : "";
    return { ...need, next: cd + need.next + flag };
  });
  return { ...status, needs_you };
}
