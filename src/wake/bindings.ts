import type { Bus } from "../bus/layout.ts";
import { flagged, hasFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { sameName } from "../bus/participants/names.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { isPerson } from "../bus/participants/person.ts";
import { type Config, readConfig } from "../config/config.ts";
import { bestEffort, resultOrError } from "../errors.ts";
import { realPath } from "../system/paths.ts";
import { HAS_FILE_MODES } from "../system/platform.ts";

/** The entry in the user's config that lets mail start an agent for one participant of one bus. */
export type Binding = Config["wake"]["bindings"][number];

export function isFor(binding: Binding, bus: Bus, name = binding.name): boolean {
  return sameName(binding.name, name) && (binding.bus === bus.root || realPath(binding.bus) === bus.root);
}

/** This bus's bindings, under their participants' stored names. Of two for one name, the last counts. A person's counts for nothing. */
export function bindingsOf(config: Config, bus: Bus): Binding[] {
  const here = config.wake.bindings
    .filter((binding) => isFor(binding, bus) && !isPerson(bus, binding.name))
    .map((binding) => ({ ...binding, bus: bus.root, name: findParticipant(bus, binding.name) ?? binding.name }));
  return [...new Map(here.map((binding) => [binding.name, binding])).values()];
}

/** A bus that was made anew, as after `git clean -fdx`, has lost the flags by which a sender knows of a binding. Gives the bound names. */
export function restoreBoundFlags(bus: Bus): string[] {
  const names = resultOrError(() => bindingsOf(readConfig(), bus).map(({ name }) => name));
  if (names instanceof Error) return [];
  for (const name of names) bestEffort(() => hasFlag(bus, "bound", name) || setFlag(bus, "bound", name));
  return names;
}

/** The names that show as asleep and have no binding, as after the bus was moved. Where others use the bus, that cannot be told. */
export function namesThatLostBinding(config: Config, bus: Bus): string[] {
  const isOursAlone = !bus.disk.chownTo && !(HAS_FILE_MODES && bus.disk.mode & 0o077);
  return isOursAlone ? flagged(bus, "bound").filter((name) => !findBinding(config, bus, name)) : [];
}

export function findBinding(config: Config, bus: Bus, name: string): Binding | undefined {
  return bindingsOf(config, bus).find((binding) => sameName(binding.name, name));
}
