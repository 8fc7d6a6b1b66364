import type { Bus } from "../../bus/layout.ts";
import { type AgentsConfig, readConfig } from "../../config/config.ts";
import { resultOrError, systemCode } from "../../errors.ts";
import { type Caller, callingRun } from "../../runs/policy.ts";
import { findStore, type Store } from "../../runs/store.ts";
import type { Context } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";

/** The config is read for each call, so that a change needs no restart. */
export function openRuns(): { config: AgentsConfig; store: Store } {
  const config = readConfig().agents;
  return { config, store: findStore(config) };
}

/** The caller's bus and its name there, as far as it has them. */
export function callerOnBus(context: Context): { bus?: Bus; name?: string } {
  const bus = resultOrError(() => context.bus());
  if (bus instanceof Error) {
    // A bus that cannot be read is not a missing one: the run would report to nobody.
    if (context.root !== undefined || systemCode(bus)) throw bus;
    return {};
  }
  const me = resultOrError(() => context.me());
  if (!(me instanceof Error)) return { bus, name: me.name };
  if (context.peer !== undefined || systemCode(me)) throw me;
  return { bus };
}

/** As `requireCallerMay`, and a run is also known by its supervisor's record, whatever its variables say. */
export function requireMay(context: Context, act: "allow" | "approve"): void {
  requireCallerMay(callingRun(openRuns().store) ? { caller: () => "run" } : context, act);
}

export function callerOf(context: Context): Caller {
  return { cwd: context.cwd, ceiling: context.permission?.(), roots: context.workspace?.().runFolders() };
}
