// Which bus a command uses and whether it flushes, as its flags and environment say.

import { resolve } from "node:path";
import type { Bus } from "../bus/layout.ts";
import { busAt, homeBusAt, makeBus, makeHomeBus, nearestBus } from "../bus/root.ts";
import { BusError } from "../errors.ts";
import { homeBusFolder } from "../system/user-folders.ts";
import { rememberBus } from "./known-buses.ts";
import { whereElseIs } from "./other-buses.ts";

/** The bus at `root`, or the one that `AGENT_BUS_ROOT` names, or the nearest at or above `cwd`, or the home bus. */
export function openBus(root?: string, cwd: string = process.cwd()): Bus {
  const bus = findBus(root, cwd);
  if (bus) return bus;
  throw new BusError(
    "no_bus",
    `No bus in ${cwd} or any folder above it. To connect your agents in every folder: agent-bus setup --global. For a bus of this project's own, run in its top folder: agent-bus init (or name a bus with --root DIR)`,
  );
}

/** As `openBus`, but undefined when none was named and none is found. */
export function findBus(root?: string, cwd: string = process.cwd()): Bus | undefined {
  const bus = findOwnBus(root, cwd) ?? findHomeBus();
  return bus && { ...bus, whereElseIs: (name) => whereElseIs(bus.root, name) };
}

/** As `findBus`, without falling back on the home bus. */
export function findOwnBus(root: string | undefined, cwd: string): Bus | undefined {
  const [named, options] = [namedRoot(root), { durable: flushesWrites() }];
  return named === undefined ? nearestBus(cwd, options) : busAt(resolve(cwd, named), options);
}

export function findHomeBus(): Bus | undefined {
  return homeBusAt(homeBusFolder(), { durable: flushesWrites() });
}

export function createBus(folder: string, name?: string): { bus: Bus; created: boolean } {
  const made = makeBus(folder, name, { durable: flushesWrites() });
  rememberBus(made.bus);
  return made;
}

export function createHomeBus(): { bus: Bus; created: boolean } {
  return makeHomeBus(homeBusFolder(), { durable: flushesWrites() });
}

/** The folder that `--root` or else the environment names, if either does. */
export function namedRoot(root: string | undefined): string | undefined {
  return root ?? (process.env.AGENT_BUS_ROOT || undefined);
}

export function flushesWrites(): boolean {
  return process.env.AGENT_BUS_FSYNC !== "0";
}
