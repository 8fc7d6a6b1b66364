// `setup --list` and `setup --remove --all`: all that is set up on this machine.

import { resolve } from "node:path";
import type { Bus } from "../../bus/layout.ts";
import { readConfig } from "../../config/config.ts";
import { editConfig, keyIn } from "../../config/edit.ts";
import { type FolderOnBus, knownBuses, knownSetups } from "../../config/known-buses.ts";
import { findOwnBus } from "../../config/which-bus.ts";
import { explain, resultOrError } from "../../errors.ts";
import type { Plan } from "../../sessions/host.ts";
import type { HostOutcome } from "../../sessions/setup/configure.ts";
import { recordedHosts } from "../../sessions/setup/requested-hosts.ts";
import { foldersInUndoNotes } from "../../sessions/setup/undo-notes.ts";
import { exists } from "../../system/files.ts";
import { configPath } from "../../system/user-folders.ts";
import { plural } from "../../text.ts";
import { loadHosts } from "../../vendors/table.ts";
import type { Binding } from "../../wake/bindings.ts";
import { setBinding } from "../../wake/grant.ts";
import { applySetup, namesSetUp } from "./setup-apply.ts";
import { globalPlan, planFor, programForHosts } from "./setup-plan.ts";

export interface SetUpProject {
  folder: string;
  root: string;
  /** This entry is the home bus and the user-level files. */
  global: boolean;
  hosts: string[];
  /** The participants that mail may wake. They are listed with the root of their bus. */
  wakes: string[];
}

function busIn(root: string | undefined, cwd: string): Bus | undefined {
  const bus = resultOrError(() => findOwnBus(root, cwd));
  return bus instanceof Error ? undefined : bus;
}

function allBindings(): Binding[] {
  return readConfig().wake.bindings;
}

/**
 * One plan for each folder that may have something of ours, the global one last. Release 0.1 kept no list, so its
 * folders are found through the buses, wakes and undo notes that name them.
 */
function everyPlan(cwd: string): Plan[] {
  const global = globalPlan();
  const bindings = resultOrError(allBindings);
  const noted = foldersInUndoNotes().map((folder) => ({ folder, root: busIn(undefined, folder)?.root ?? folder }));
  const roots = new Set([
    ...knownBuses(),
    ...(bindings instanceof Error ? [] : bindings.map(({ bus }) => bus)),
    ...noted.map(({ root }) => root),
    ...[busIn(undefined, cwd)?.root ?? []].flat(),
  ]);
  const onBuses = [...roots].flatMap((root): FolderOnBus[] => {
    const bus = busIn(root, cwd);
    const folders = bus ? recordedHosts(bus).map(({ folder }) => resolve(root, folder)) : [];
    return [root, ...folders].map((folder) => ({ folder, root }));
  });
  const rootOf = new Map([...noted, ...onBuses, ...knownSetups()].map(({ folder, root }) => [folder, root]));
  rootOf.delete(global.folder);
  const program = programForHosts();
  return [...[...rootOf].sort().map(([folder, root]) => planFor(root, folder, program)), global];
}

export async function listSetups(cwd: string): Promise<SetUpProject[]> {
  const [all, bindings] = [await loadHosts(), allBindings()];
  return everyPlan(cwd)
    .map((plan) => ({
      folder: plan.folder,
      root: plan.root,
      global: plan.isGlobal ?? false,
      hosts: namesSetUp(all, plan),
      wakes: bindings.filter(({ bus }) => bus === plan.folder).map(({ name }) => name),
    }))
    .filter(({ hosts, wakes }) => hosts.length + wakes.length > 0);
}

export async function removeEverySetup(cwd: string, dryRun: boolean): Promise<HostOutcome[]> {
  const outcomes: HostOutcome[] = [];
  for (const plan of everyPlan(cwd))
    outcomes.push(...(await applySetup(plan, busIn(plan.root, cwd), [], { remove: true, dryRun })));
  // The notes would say that a shared file stays for another project, but every project has been removed by now.
  return [...outcomes.map((outcome) => ({ ...outcome, notes: [] })), removeWakes(cwd, dryRun)];
}

function removeWakes(cwd: string, dryRun: boolean): HostOutcome {
  const outcome: HostOutcome = { host: "wake", title: "Wakes", files: [], notes: [] };
  try {
    const { length } = allBindings();
    if (length === 0) return outcome;
    if (!dryRun) removeAllBindings(cwd);
    const file = { path: configPath(), host: "wake", change: exists(configPath()) ? "updated" : "removed" } as const;
    return { ...outcome, files: [file], notes: [`${plural(length, "wake")} ${dryRun ? "would be " : ""}turned off.`] };
  } catch (error) {
    return { ...outcome, problem: explain(error).message };
  }
}

function removeAllBindings(cwd: string): void {
  for (const { bus: root, name } of allBindings()) {
    const bus = busIn(root, cwd);
    if (bus) setBinding(bus, name, undefined);
  }
  // What is left are the bindings of buses that are gone, and the keys that the first binding added.
  editConfig((written) => {
    const key = keyIn(written, "wake");
    const section = (written[key] ?? {}) as Record<string, unknown>;
    delete section[keyIn(section, "bindings")];
    if (Object.keys(section).length === 0) delete written[key];
  });
}
