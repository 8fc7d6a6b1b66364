import * as v from "valibot";
import { type Bus, wakerPath } from "../../bus/layout.ts";
import { presenceOwner } from "../../bus/participants/online.ts";
import { listParticipants } from "../../bus/participants/participants.ts";
import { relayPath } from "../../bus/sites/sites.ts";
import { configOrDefaults } from "../../config/config.ts";
import { lockOwner } from "../../disk/lock.ts";
import { resultOrError } from "../../errors.ts";
import { cancelRun } from "../../runs/cancel.ts";
import { currentRun, runningRuns } from "../../runs/lifecycle.ts";
import { setPaused } from "../../runs/pause.ts";
import { callingRun } from "../../runs/policy.ts";
import { busRootOf, lastTurn, statusOf } from "../../runs/run.ts";
import { findStore, findUsersStore, withStoreLock } from "../../runs/store.ts";
import { exists } from "../../system/files.ts";
import { oneLine, plural } from "../../text.ts";
import { startDueWakes } from "../../wake/due.ts";
import { everyBus } from "../bus/every-bus.ts";
import { toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";
import { callerOnBus } from "../runs/caller.ts";
import { next } from "../text/view.ts";

const Input = v.strictObject({ all: toggle("every bus of this user, and runs outside any bus") });

/** One bus that cannot be opened keeps no other from being stopped or resumed. */
function chosenBuses(all: boolean | undefined, context: Context): Bus[] {
  return all ? everyBus(context).buses : [context.bus()];
}

/** The live processes of release 0.1 on a bus. Their locks name no release. */
function oldServers(bus: Bus) {
  const holders = listParticipants(bus).flatMap((name) => [
    { name, card: presenceOwner(bus, name) },
    { name, card: lockOwner(bus.disk, wakerPath(bus, name)) },
  ]);
  return [...holders, { name: "the relay", card: lockOwner(bus.disk, relayPath(bus, "lock")) }].flatMap(
    ({ name, card }) => (card && card.release === undefined ? [{ name, pid: card.pid, root: bus.root }] : []),
  );
}

/** Cancels the runs of the bus at `root`, or with no root all. `problems` has what may still be running. */
async function cancelRuns(root: string | undefined, context: Context) {
  const { config, problem } = configOrDefaults();
  const problems = problem ? [`Only runs in the default store were looked for. ${problem}`] : [];
  const store = findStore(config.agents);
  // A run that began before the pause is in the store once its starter has let go of this lock.
  if (exists(store.dir)) withStoreLock(store, () => {});
  const ids = runningRuns(store).flatMap((run) => (root === undefined || busRootOf(run) === root ? [run.id] : []));
  if (ids.length > 0) context.progress(`Stopping ${plural(ids.length, "run")}…`);
  // The name is only for the reports, so a wrong --peer or a deleted folder must not keep the runs going.
  const name = resultOrError(() => callerOnBus(context).name);
  const by = {
    name: name instanceof Error ? undefined : name,
    isPerson: context.caller() === "person",
    isStop: true,
  } as const;
  await Promise.allSettled(ids.map((id) => cancelRun(store, id, "all agents were stopped", config.agents.graceMs, by)));
  const runs = ids.flatMap((id) => currentRun(store, id) ?? []);
  for (const run of runs) {
    const problem = statusOf(run) === "running" ? "It has not stopped yet." : lastTurn(run).ending?.leftRunning;
    if (problem) problems.push(`${run.id}: ${problem}`);
  }
  return { cancelled: runs.filter((run) => statusOf(run) === "cancelled").map(({ id }) => id), problems };
}

export const stop = defineOperation({
  summary: "Cancel this bus's runs, and let nothing start an agent until resume",
  examples: ["stop", "stop --all"],
  input: Input,
  async run({ all }, context) {
    const root = all ? undefined : context.bus().root;
    // A full disk must not keep the runs going.
    const unpaused = resultOrError(() => setPaused(root, true));
    const { cancelled, problems } = await cancelRuns(root, context);
    if (unpaused) problems.push(`The pause could not be stored, so agents may start again. ${unpaused.message}`);
    const old_servers = chosenBuses(all, context).flatMap((bus) => {
      const found = resultOrError(() => oldServers(bus));
      return found instanceof Error ? [] : found;
    });
    return { paused: !unpaused, cancelled, old_servers, problems };
  },
  *render({ paused, cancelled, old_servers, problems }, view, { all }) {
    const runs = cancelled.length > 0 ? `Cancelled ${cancelled.join(", ")}.` : "No run was cancelled.";
    yield paused ? `${view.good("✓")} Paused ${all ? "every bus" : "this bus"}. ${runs}` : runs;
    if (paused) yield "Mail is kept. It starts no run and no turn. A live session finishes the turn that it is in.";
    for (const { name, pid, root } of old_servers)
      yield view.warn(
        `! ${oneLine(name)}${all ? ` in ${oneLine(root)}` : ""} has a process of agent-bus 0.1 (pid ${pid}), which will not obey. Restart its session, or end it.`,
      );
    for (const problem of problems) yield view.warn(`! ${oneLine(problem)}`);
    if (paused) yield next(view, "To go on", all ? "resume --all" : "resume");
  },
  exitCode: ({ problems }) => (problems.length > 0 ? 1 : 0),
});

export const resume = defineOperation({
  summary: "End a stop, and start the wakes that have come due",
  examples: ["resume", "resume --all"],
  input: Input,
  async run({ all }, context) {
    requireCallerMay(context, "resume");
    // A run can unset the variable that marks it, but cannot hide from its supervisor's records.
    const run = resultOrError(() => callingRun(findUsersStore()));
    if (run && !(run instanceof Error)) requireCallerMay({ caller: () => "run" }, "resume");
    setPaused(all ? undefined : context.bus().root, false);
    await Promise.all(chosenBuses(all, context).map((bus) => startDueWakes(bus)));
    return { paused: false, cancelled: [] };
  },
  render: (_, view, { all }) => [
    `${view.good("✓")} Agents may start on ${all ? "every bus" : "this bus"}. A stopped run or work does not go on by itself.`,
    next(view, "To see what is left", all ? "status --all" : "status"),
  ],
});
