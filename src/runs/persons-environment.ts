// A run's agent has variables of its own, such as its key. Whatever is started from inside the run must not get them.

import { readConfig } from "../config/config.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { listDescriptors } from "./descriptors.ts";
import { type Environment, withoutParent } from "./environment.ts";
import { callingRun } from "./policy.ts";
import { readStored, runPaths, type Store } from "./store.ts";

/** Names the kept environment, for an agent whose own variables lead our commands to another store. */
const KEPT_VARIABLE = "AGENT_BUS_KEPT_ENVIRONMENT";
const MOVES_STORE = /^(HOME|USERPROFILE|AGENT_BUS_HOME|XDG_(CONFIG|STATE)_HOME|(LOCAL)?APPDATA)$/i;

/** An agent's `command.env`, and what it takes to undo it. */
export function ownVariables(store: Store, id: string, own: Environment = {}): Environment {
  const movesStore = Object.keys(own).some((name) => MOVES_STORE.test(name));
  return movesStore ? { ...own, [KEPT_VARIABLE]: runPaths(store, id).environment } : own;
}

/** Keeps a supervisor's own environment for as long as its turn lasts. */
export function keepEnvironment(store: Store, id: string): void {
  replaceUnflushed(store, runPaths(store, id).environment, JSON.stringify({ v: 1, env: withoutParent() }));
}

/** The environment that the person started with: ours, or inside a run, the one that the run was started with. */
export function personsEnvironment(store: Store): Environment {
  const run = callingRun(store);
  const path = run ? runPaths(store, run.id).environment : process.env[KEPT_VARIABLE];
  const kept = path && readStored<{ v: 1; env: Environment }>(path);
  if (kept) return kept.env;
  if (!run) return withoutParent();
  // The turn has just ended, or its supervisor is of release 0.1.
  const own = listDescriptors(readConfig().agents).find(({ id }) => id === run.agent)?.command.env ?? {};
  return Object.fromEntries(Object.entries(withoutParent()).filter(([name, value]) => own[name] !== value));
}
