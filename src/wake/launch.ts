import type { Bus } from "../bus/layout.ts";
import type { Message } from "../bus/mail/message.ts";
import { callsFor, isWaking } from "../bus/mail/wake-flags.ts";
import { wantsApproval } from "../bus/participants/approval-mark.ts";
import type { Config } from "../config/config.ts";
import { logIfFails } from "../config/failure-log.ts";
import { BusError } from "../errors.ts";
import { lowest, type Permission } from "../permission.ts";
import { runningRuns } from "../runs/lifecycle.ts";
import { isPaused, PAUSED } from "../runs/pause.ts";
import { callingRun } from "../runs/policy.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import type { Store } from "../runs/store.ts";
import { sleep } from "../sleep.ts";
import { thisProgram } from "../system/this-program.ts";
import { type Binding, findBinding } from "./bindings.ts";
import { openIfCapable } from "./capability.ts";
import { isAttended } from "./due.ts";
import { readLedger } from "./ledger.ts";
import { hopLimit, whyNotWoken } from "./limits.ts";
import { recordSenderLimits } from "./sender-limits.ts";

const MAX_STARTS = 5;
/** A waker that is alive after this long is only slow. */
const START_MS = 3_000;

/** The wakers that this process is starting, so that it starts no second one. */
const starting = new Map<string, Promise<void>>();

function startWaker(store: Store, bus: Bus, name: string): Promise<void> {
  const key = `${bus.root}\0${name}`;
  const started = starting.get(key) ?? startAndWatch(store, bus, name).finally(() => starting.delete(key));
  starting.set(key, started);
  return started;
}

/** Resolves once a waker has its lock, after which its standby answers for it. Throws when none would start. */
async function startAndWatch(store: Store, bus: Bus, name: string): Promise<void> {
  for (let starts = 0; starts < MAX_STARTS; starts++) {
    const waker = spawnBackground("wake", store, bus.root, name);
    if (waker.pid === undefined)
      throw new BusError("run_refused", `${thisProgram()[0]} could not be started. Check that it still exists.`);
    const deadline = Date.now() + START_MS;
    while (waker.exitCode === null && waker.signalCode === null) {
      if (isWaking(bus, name) || Date.now() > deadline) return;
      await sleep(2);
    }
    // Another waker was there first.
    if (waker.exitCode === 0) return;
    if (waker.signalCode === null) break;
  }
  throw new BusError("run_refused", "Its waker ended as it started. See why with: agent-bus doctor --log");
}

export async function launchWakers(bus: Bus, names: readonly string[]): Promise<void> {
  const opened = openIfCapable();
  if (typeof opened === "string") return;
  const { config, store } = opened;
  // The ledger decides, since on a shared bus the flags may be another user's.
  const needed = names.filter((name) => {
    const { open, outbox, toMarkRead } = readLedger(store, bus, name);
    if (open || outbox || toMarkRead) return true;
    return !isPaused(bus.root) && findBinding(config, bus, name) !== undefined;
  });
  await Promise.all(needed.map((name) => startWaker(store, bus, name)));
}

/** Vouches for a message that this process has just sent to these names, and wakes those it calls for. Says what will happen. */
export async function wakeFor(bus: Bus, message: Message, names: readonly string[], ceiling: Permission | undefined) {
  const called = names.filter((name) => callsFor(message, name) && !isAttended(bus, name));
  const opened = openIfCapable();
  if (opened === "unconfigured" || (opened === "confined" && called.length === 0)) return "";
  if (opened === "confined")
    return `It is waiting. ${called.join(", ")} cannot be woken from this sandbox; the next agent-bus process outside does that.`;
  const { config, store } = opened;
  const run = callingRun(store);
  const limits = { hops: run?.hops ?? 0, permission: lowest("full", ceiling, run?.permission) };
  // Also for recipients that it does not call on, since a later wake may be given this message.
  for (const name of names)
    logIfFails("vouching for mail", () => recordSenderLimits(store, bus, name, message, limits), {
      bus: bus.root,
      who: name,
    });
  const sentences = called
    .flatMap((name) => findBinding(config, bus, name) ?? [])
    .map(async (binding) => {
      const { name } = binding;
      if (isPaused(bus.root)) return `It is waiting, and ${name} is not woken. ${PAUSED}`;
      const sentence =
        hopLimit(config, name, limits.hops) ??
        whyNotWoken(config, store, name, readLedger(store, bus, name)) ??
        forecast(config, store, bus, binding);
      if (!isWaking(bus, name)) await startWaker(store, bus, name);
      return sentence;
    });
  return (await Promise.all(sentences)).join(" ");
}

function forecast({ agents }: Config, store: Store, bus: Bus, { name, agent }: Binding): string {
  if (isWaking(bus, name)) {
    const doing = wantsApproval(bus, name) ? "waiting for you (the person) to approve a command" : "working";
    return `${name} is awake and ${doing}, and gets it in this run or the next.`;
  }
  if (runningRuns(store).length < agents.maxConcurrent) return `Waking ${name} with ${agent}.`;
  return `${name} is woken as soon as one of the running runs ends (agents.maxConcurrent is ${agents.maxConcurrent}).`;
}
