import { dirname } from "node:path";
import { type AgentsConfig, readConfig } from "../../agents/config.ts";
import type { Caller } from "../../agents/policy.ts";
import { findStore, type Store } from "../../agents/store.ts";
import { findCheckout, worktreesOf } from "../../bus/checkout.ts";
import type { Bus } from "../../bus/layout.ts";
import { orProblem } from "../../errors.ts";
import type { Context } from "../operation.ts";

/** The config is read for each call, so that a change needs no restart. */
export function openRuns(): { config: AgentsConfig; store: Store } {
  const config = readConfig().agents;
  return { config, store: findStore(config) };
}

/** The caller's bus and its name there, as far as it has them. */
export function callerOnBus(context: Context): { bus?: Bus; name?: string } {
  const bus = orProblem(() => context.bus());
  if (bus instanceof Error) {
    if (context.root !== undefined) throw bus;
    return {};
  }
  const me = orProblem(() => context.me());
  if (!(me instanceof Error)) return { bus, name: me.name };
  if (context.peer !== undefined) throw me;
  return { bus };
}

/** A model may start runs in its project, under its bus's root, and in their worktrees. */
export function callerOf(context: Context): Caller {
  const { cwd, face } = context;
  const ceiling = context.permission?.();
  if (face !== "mcp") return { cwd, ceiling };
  const bus = orProblem(() => context.bus());
  const places = bus instanceof Error ? [cwd] : [cwd, bus.root];
  const roots = places.flatMap((place) => {
    const checkout = findCheckout(place);
    return checkout ? [checkout.top, ...(checkout.main ? [checkout.main] : []), ...worktreesOf(checkout)] : [place];
  });
  // Desktop hosts start their servers at the top of the disk, which is nobody's project.
  return { cwd, ceiling, roots: roots.filter((root) => dirname(root) !== root) };
}
