import type { Bus } from "../../bus/layout.ts";
import { forgetSetup, knownSetups, rememberBus, rememberSetup } from "../../config/known-buses.ts";
import { openPrivateFolder } from "../../config/private-store.ts";
import { findHomeBus } from "../../config/which-bus.ts";
import { withLock } from "../../disk/lock.ts";
import { BusError, resultOrError } from "../../errors.ts";
import type { Host, Plan } from "../../sessions/host.ts";
import { hasCommitGuard, setUpGit } from "../../sessions/setup/commit-hook.ts";
import { type ConfigureOptions, configure, type HostOutcome, isConfigured } from "../../sessions/setup/configure.ts";
import { recordedHosts, recordHosts } from "../../sessions/setup/requested-hosts.ts";
import { exists } from "../../system/files.ts";
import { locate } from "../../system/programs.ts";
import { didYouMean, quote } from "../../text.ts";
import { HOST_IDS, loadHosts, vendorFolders } from "../../vendors/table.ts";
import { globalPlan, planFor, programForHosts } from "./setup-plan.ts";

/** The commit guard, which is set up only by name. */
export const GIT = "git";
/** Stands for any MCP host that we cannot configure. */
export const ANY_HOST = "other";
export const NAMES = [...HOST_IDS, GIT, ANY_HOST];

export function checkNames(typed: readonly string[]): string[] {
  const names = [...new Set(typed.map((name) => name.toLowerCase()))];
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown === undefined) return names;
  throw new BusError(
    "invalid_input",
    `No host ${quote(unknown)}.${didYouMean(unknown, NAMES)} The hosts are: ${NAMES.join(", ")}. For any other MCP host: agent-bus setup ${ANY_HOST}`,
  );
}

export function installedHosts(all: readonly Host[]): Host[] {
  return all.filter(({ executable }) => locate(executable, vendorFolders("install")));
}

/** The names that `setup` would take to make what is there now. */
export function namesSetUp(all: readonly Host[], plan: Plan): string[] {
  const hosts = all.filter((host) => isConfigured(host, plan)).map(({ id }) => id);
  return !plan.isGlobal && hasCommitGuard(plan.folder) ? [...hosts, GIT] : hosts;
}

/** Projects share the user's own host files. Without a private store that can be written, setup still does the project's. */
function oneSetupAtATime<T>(change: () => T): T {
  const folder = resultOrError(() => openPrivateFolder("setting-up"));
  return folder instanceof Error ? change() : withLock(folder, "setup", change);
}

export function hasUsersHooks(host: Host): boolean {
  const home = findHomeBus();
  return !!home && recordedHosts(home).some((asked) => asked.host === host.id) && isConfigured(host, globalPlan());
}

/** Takes our hooks out of the projects that user-level hooks now serve, or puts them back once those are gone. */
function keepOneSetOfHooks(outcomes: HostOutcome[], all: readonly Host[], { remove, dryRun }: ConfigureOptions): void {
  const projects = knownSetups().filter(({ folder }) => exists(folder));
  const program = projects.length > 0 ? programForHosts() : undefined;
  for (const plan of projects.flatMap(({ root, folder }) => (program ? planFor(root, folder, program) : [])))
    for (const outcome of outcomes.filter(({ problem, files }) => !problem && files.length > 0)) {
      const hosts = all.filter(
        (host) =>
          host.id === outcome.host && host.files(plan).some(({ userFile }) => userFile) && isConfigured(host, plan),
      );
      const options = { remove: false, dryRun, keepsTracked: true, withUsersHooks: remove ? [] : hosts };
      for (const { files, problem } of configure(hosts, all, plan, options)) {
        outcome.files.push(...files);
        if (problem) outcome.notes.push(problem);
      }
    }
}

/** With no names, it adds the hosts that are installed, or removes everything. */
export async function applySetup(
  plan: Plan,
  bus: Bus | undefined,
  names: readonly string[],
  { remove, dryRun, keepsGuard }: ConfigureOptions & { readonly keepsGuard?: boolean },
): Promise<HostOutcome[]> {
  const all = await loadHosts();
  const byName = names.length > 0;
  const named = names.flatMap((name) => all.filter(({ id }) => id === name));
  const hosts = byName ? named : remove ? all : installedHosts(all);
  // Before any file changes, so that `--remove --all` finds what a setup that was killed has left.
  if (!dryRun && !remove && !plan.isGlobal) rememberSetup(plan);
  const change = (): HostOutcome[] => {
    const withUsersHooks = plan.isGlobal ? [] : hosts.filter(hasUsersHooks);
    const outcomes = configure(hosts, all, plan, { remove, dryRun, byName, withUsersHooks });
    if (plan.isGlobal) keepOneSetOfHooks(outcomes, all, { remove, dryRun });
    return outcomes;
  };
  const outcomes = dryRun ? change() : oneSetupAtATime(change);
  if (!plan.isGlobal && (byName ? names.includes(GIT) : remove && !keepsGuard))
    outcomes.push(setUpGit(plan, { remove, dryRun }));
  if (dryRun) return outcomes;
  if (bus)
    recordHosts(
      bus,
      hosts.map(({ id }) => id),
      plan.folder,
      remove,
    );
  if (bus && !remove) rememberBus(bus);
  if (remove && !outcomes.some(({ problem }) => problem) && namesSetUp(all, plan).length === 0)
    forgetSetup(plan.folder);
  return outcomes;
}
