import type { Bus } from "../bus/layout.ts";
import type { Message } from "../bus/mail/message.ts";
import { isWaking } from "../bus/mail/wake-flags.ts";
import type { Config } from "../config/config.ts";
import { bestEffort } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { lowest } from "../permission.ts";
import { runningRuns } from "../runs/lifecycle.ts";
import { callingRun } from "../runs/policy.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import type { Store } from "../runs/store.ts";
import { hopLimit, hourlyLimit } from "../runs/turn-limits.ts";
import { type Binding, findBinding } from "./bindings.ts";
import { openIfCapable } from "./capability.ts";
import { readLedger, recentWakes } from "./ledger.ts";
import { recordSenderLimits } from "./sender-limits.ts";

const START_MS = 200;

/** A waker takes a moment to get its lock, in which this process should not start a second. */
const startedAt = new Map<string, number>();

function startWaker(store: Store, bus: Bus, name: string): void {
  if (Date.now() - (startedAt.get(name) ?? 0) < START_MS) return;
  startedAt.set(name, Date.now());
  spawnBackground("wake", store, bus.root, name);
}

export function launchWakers(bus: Bus, names: readonly string[]): void {
  const opened = openIfCapable();
  if (typeof opened === "string") return;
  for (const name of names) if (findBinding(opened.config, bus, name)) startWaker(opened.store, bus, name);
}

/** Wakes these recipients of a message that this process has just sent. Says what will happen. */
export function wakeFor(bus: Bus, message: Message, names: readonly string[], ceiling: Permission | undefined): string {
  const opened = openIfCapable();
  if (opened === "unconfigured") return "";
  if (opened === "confined")
    return `It is waiting. ${names.join(", ")} cannot be woken from this sandbox; the next agent-bus process outside does that.`;
  const { config, store } = opened;
  const run = callingRun(store);
  const origin = { hops: run?.hops ?? 0, permission: lowest("full", ceiling, run?.permission) };
  const sentences = names.flatMap((name) => {
    const binding = findBinding(config, bus, name);
    if (!binding) return [];
    bestEffort(() => recordSenderLimits(store, bus, name, message.id, origin));
    const isBusy = isWaking(bus, name);
    const limit =
      hopLimit(config, name, origin.hops) ?? hourlyLimit(config, name, recentWakes(readLedger(store, bus, name)));
    if (!isBusy) startWaker(store, bus, name);
    return limit ?? forecast(config, store, binding, isBusy);
  });
  return sentences.join(" ");
}

function forecast({ agents }: Config, store: Store, { name, agent }: Binding, isBusy: boolean): string {
  if (isBusy) return `${name} is awake, and gets it in this run or the next.`;
  if (runningRuns(store).length < agents.maxConcurrent) return `Waking ${name} with ${agent}.`;
  return `${name} is woken as soon as one of the running runs ends (agents.maxConcurrent is ${agents.maxConcurrent}).`;
}
