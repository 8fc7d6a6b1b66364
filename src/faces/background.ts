import { readFileSync } from "node:fs";
import type { Bus } from "../bus/layout.ts";
import { flagPerson } from "../bus/participants/person-flag.ts";
import { logFailure } from "../config/failure-log.ts";
import { flushesWrites, openBus } from "../config/which-bus.ts";
import { openDisk } from "../disk/disk.ts";
import { bestEffort } from "../errors.ts";
import { forgetBackgroundProcess } from "../runs/background-processes.ts";
import { keepTrying } from "../runs/keep-trying.ts";
import { waitForRuns } from "../runs/lifecycle.ts";
import { sendUnsentReport } from "../runs/participant.ts";
import { busRootOf } from "../runs/run.ts";
import { readRun, runPaths, type Store } from "../runs/store.ts";
import { exists } from "../system/files.ts";
import { startDueWakes } from "../wake/due.ts";
import { launchNotifier } from "../wake/notifier.ts";

/** What follows `agent-bus __run ROLE STORE`, for each role. Only this program itself starts them. */
const ROLES: Record<string, (store: Store, about: readonly string[]) => Promise<void>> = {
  async wake(store, [root = "", name = ""]) {
    await (await import("../wake/waker.ts")).runWaker(store, openBus(root), name);
  },
  async notify(store, [root]) {
    await (await import("../operations/status/notify.ts")).notifyPerson(store, root ? openBus(root) : undefined);
  },
  async standby(store, [root = "", name = "", pid, earlierDeaths]) {
    // Blocks until the waker dies. It writes a byte whenever it gets something done.
    const deaths = readFileSync(0).length > 0 ? 1 : Number(earlierDeaths) + 1;
    await (await import("../wake/waker.ts")).replaceWaker(store, openBus(root), name, Number(pid), deaths);
  },
  async work(store, [order = ""]) {
    await (await import("../work/detached.ts")).runDetached(store, order);
  },
  async "work-standby"(store, [root = ""]) {
    await (await import("../work/detached.ts")).runStandby(store);
    callPerson(openBus(root));
  },
  async supervise(store, [id = ""]) {
    await (await import("../runs/supervisor/supervise.ts")).supervise(store, id);
    await afterRun(store, id);
  },
  async guard(store, [id = ""]) {
    // Blocks until the supervisor dies. Looking at the run then ends it.
    readFileSync(0);
    await keepTrying({ source: "guard", bus: undefined, who: id, needs: [runPaths(store, id).record] }, async () => {
      await waitForRuns(store, [id], "all", { timeoutMs: 15_000 });
    });
    await afterRun(store, id);
  },
};

/** Has the person told of whatever now needs them. */
function callPerson(bus: Bus | undefined): void {
  if (bus) flagPerson(bus);
  bestEffort(() => launchNotifier(bus));
}

/** The run's report may have met a full disk, and may be mail for a parent that has gone to sleep. */
async function afterRun(store: Store, id: string): Promise<void> {
  const run = readRun(store, id);
  const root = run && busRootOf(run);
  // It may have failed, left changes to land, or used up the budget.
  if (!root && run) callPerson(undefined);
  if (!root || !exists(root)) return;
  const bus = openBus(root);
  flagPerson(bus);
  const job = { source: "ending a run", bus: root, who: id, needs: [store.dir, bus.disk.dir] };
  if (run?.bus) await keepTrying(job, () => sendUnsentReport(store, id));
  await startDueWakes(bus);
}

export async function runInBackground([role = "", dir = "", ...about]: readonly string[]): Promise<never> {
  const [source, subject] = ["wake", "standby"].includes(role)
    ? ["waker", { bus: about[0], who: about[1] }]
    : [role === "supervise" ? "supervisor" : role, { who: about[0] }];
  try {
    const store = openDisk(dir, { durable: flushesWrites() });
    await ROLES[role]?.(store, about);
    forgetBackgroundProcess(store);
  } catch (error) {
    // Logging would make the private store anew for a user who has just removed it.
    if (exists(dir)) logFailure(source, error, subject);
    process.exit(1);
  }
  process.exit(0);
}
