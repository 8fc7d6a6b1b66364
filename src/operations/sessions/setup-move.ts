// `setup --global --move`: a project leaves its own bus for the home bus. The old bus stays, for `--root` to read.

import { dirname, resolve } from "node:path";
import { type Bus, busPath, folderOnBus, MOVED_FILE, runningNames } from "../../bus/layout.ts";
import { pendingAsks } from "../../bus/mail/open-asks.ts";
import { countUnread } from "../../bus/mail/unread.ts";
import { sameName } from "../../bus/participants/names.ts";
import { findParticipant, join, kindOf, listParticipants, readProfile } from "../../bus/participants/participants.ts";
import { findPeerFile, rememberName } from "../../bus/participants/peer-file.ts";
import { readState } from "../../bus/participants/state.ts";
import { summariseTasks } from "../../bus/tasks/list.ts";
import { readConfig } from "../../config/config.ts";
import { knownSetups } from "../../config/known-buses.ts";
import { createHomeBus } from "../../config/which-bus.ts";
import { removeFile } from "../../disk/disk.ts";
import { append } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { BusError } from "../../errors.ts";
import type { HostOutcome } from "../../sessions/setup/configure.ts";
import { recordedHosts } from "../../sessions/setup/requested-hosts.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import { realPath } from "../../system/paths.ts";
import { oneLine, plural } from "../../text.ts";
import { loadHosts } from "../../vendors/table.ts";
import { bindingsOf } from "../../wake/bindings.ts";
import { setBinding } from "../../wake/grant.ts";
import { applySetup, GIT, installedHosts, namesSetUp } from "./setup-apply.ts";
import { globalPlan, planFor, programForHosts } from "./setup-plan.ts";

export interface Move {
  /** The root of the bus that was left. */
  from: string;
  /** `to` differs where another project has the name. */
  names: { from: string; to: string }[];
}

/** What would be stranded on the old bus, each with the command that shows it. */
function openItems(bus: Bus): string[] {
  const everyone = listParticipants(bus);
  const local = everyone.filter((name) => kindOf(bus, name) !== "remote");
  const unsent = everyone
    .filter((name) => !local.includes(name))
    .reduce((sum, name) => sum + countUnread(bus, name), 0);
  const { waiting, ready, taken } = summariseTasks(tasksOn(bus)).counts;
  const item = (count: number, what: string, rest: string): string[] =>
    count > 0 ? [`${plural(count, what)} ${rest}`] : [];
  return [
    ...local.flatMap((name) => {
      const { to_me, from_me } = pendingAsks(bus, name);
      const toOtherSites = from_me.filter(({ to }) => "direct" in to && !local.includes(to.direct));
      return [
        ...item(countUnread(bus, name), "unread message", `for ${name} (agent-bus recv --peer ${name})`),
        ...item(to_me.length + toOtherSites.length, "open ask", `of ${name} (agent-bus pending --peer ${name})`),
      ];
    }),
    ...item(unsent, "message", "not yet read at another site (agent-bus relay)"),
    ...item(waiting + ready + taken, "open task", "(agent-bus task ls)"),
    ...item(runningNames(bus).length, "run", "at work (agent-bus agents status)"),
  ];
}

function refuseIfOpen(bus: Bus, undo?: () => void): void {
  const items = openItems(bus);
  if (items.length === 0) return;
  undo?.();
  const more = items.length > 6 ? `; and ${items.length - 6} more` : "";
  throw new BusError(
    "invalid_input",
    `The project was not moved, since its bus has ${oneLine(items.slice(0, 6).join("; "))}${more}. Deal with those, then run this again.`,
  );
}

/** Each agent joins the home bus from the same folder, with its role and its wake. Safe to repeat. */
function carryNames(old: Bus, home: Bus): Move["names"] {
  const bindings = bindingsOf(readConfig(), old);
  const agents = listParticipants(old).filter((name) => kindOf(old, name) === "agent");
  return agents.map((from) => {
    const folder = realPath(resolve(old.root, readProfile(old, from).folder ?? ".")) ?? old.root;
    const isFree = (name: string): boolean => {
      const known = findParticipant(home, name);
      return known ? readProfile(home, known).folder === folderOnBus(home, folder) : true;
    };
    let to = from;
    for (let count = 2; !isFree(to) || (to !== from && findParticipant(old, to)); count++)
      to = `${[...from].slice(0, 58).join("")}-${count}`;
    join(home, to, { folder, role: unlessDamaged(() => readState(old, from).role) });
    const peers = findPeerFile(old, folder);
    if (peers?.names.some((name) => sameName(name, from))) rememberName(home, dirname(peers.path), to, false);
    const binding = bindings.find(({ name }) => sameName(name, from));
    if (binding) setBinding(home, to, { ...binding, bus: home.root, name: to });
    return { from, to };
  });
}

export async function moveToHomeBus(
  old: Bus,
  names: readonly string[],
  dryRun: boolean,
): Promise<{ outcomes: HostOutcome[]; created: boolean; moved?: Move }> {
  refuseIfOpen(old);
  const [all, program] = [await loadHosts(), programForHosts()];
  const folders = [
    old.root,
    ...recordedHosts(old).map(({ folder }) => resolve(old.root, folder)),
    ...knownSetups().flatMap(({ folder, root }) => (root === old.root ? folder : [])),
  ];
  const plans = [...new Set(folders)].map((folder) => planFor(old.root, folder, program));
  const present = plans.flatMap((plan) => namesSetUp(all, plan)).filter((name) => name !== GIT);
  const hosts = new Set([...(names.length > 0 ? names : installedHosts(all).map(({ id }) => id)), ...present]);
  const home = dryRun ? undefined : createHomeBus();
  const outcomes = await applySetup(globalPlan(), home?.bus, [...hosts], { remove: false, dryRun });
  const created = home?.created ?? false;
  // The project keeps its bus until every host that it uses can reach the other.
  if (outcomes.some(({ problem }) => problem)) return { outcomes, created };
  for (const plan of plans) {
    // The guard is rewritten in place, so that a move which is killed cannot lose it.
    const keepsGuard = namesSetUp(all, plan).includes(GIT);
    const removed = await applySetup(plan, old, [], { remove: true, dryRun, keepsGuard });
    outcomes.push(
      ...removed
        .filter(({ host, files, problem }) => problem || (host !== GIT && files.length > 0))
        .map((outcome) => ({ ...outcome, title: `${outcome.title}, in the project`, notes: [] })),
    );
    if (keepsGuard && home)
      await applySetup({ ...plan, root: home.bus.root }, home.bus, [GIT], { remove: false, dryRun });
  }
  return { outcomes, created, moved: { from: old.root, names: home ? switchOver(old, home.bus) : [] } };
}

/** The mark is made last, so that a move that was killed can be run again. */
function switchOver(old: Bus, home: Bus): Move["names"] {
  const names = carryNames(old, home);
  const bindings = bindingsOf(readConfig(), old);
  for (const { name } of bindings) setBinding(old, name, undefined);
  const mark = busPath(old, MOVED_FILE);
  append(old.disk, mark, "");
  // Mail may have come since the first look.
  refuseIfOpen(old, () => {
    removeFile(mark);
    for (const binding of bindings) setBinding(old, binding.name, binding);
  });
  return names;
}
