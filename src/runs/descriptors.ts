import { resolve } from "node:path";
import { type AgentsConfig, BadConfig, type UserDescriptor } from "../config/config.ts";
import { BusError } from "../errors.ts";
import { expandHome } from "../system/paths.ts";
import { configPath } from "../system/user-folders.ts";
import { didYouMean, quote } from "../text.ts";
import { VENDORS } from "../vendors/table.ts";

/** How to start one agent. `permissions` lists the levels that it can be limited to; absent means all. */
export interface Descriptor extends UserDescriptor {
  /** Why it cannot be driven. */
  readonly unsupported?: string;
  /** Another id that people know it by. */
  readonly alias?: string;
}

const BUILT_IN: readonly Descriptor[] = VENDORS.flatMap(({ agents }) => agents());

function allDescriptors({ descriptors, overrides, allowedAgents }: AgentsConfig): Descriptor[] {
  const repeated = descriptors.find(({ id }, index) => descriptors.findIndex((other) => other.id === id) < index);
  if (repeated) throw new BadConfig(`agents.descriptors has the id ${quote(repeated.id)} twice. Keep one`);
  const all = [...descriptors, ...BUILT_IN.filter(({ id }) => !descriptors.some((own) => own.id === id))];
  const ids = all.map(({ id }) => id);
  for (const [key, named] of Object.entries({ overrides: Object.keys(overrides), allowedAgents })) {
    const unknown = named.find((id) => !all.some((descriptor) => isNamed(descriptor, id)));
    if (unknown) {
      throw new BadConfig(
        `agents.${key} names no agent ${quote(unknown)}.${didYouMean(unknown, ids)} Use one of ${ids.join(", ")}`,
      );
    }
  }
  return all;
}

const isNamed = ({ id }: Descriptor, name: string): boolean =>
  id === name || BUILT_IN.some((own) => own.id === id && own.alias === name);
const withoutUnset = <T extends object>(fields: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;

/** Applies the config's override, then `<PREFIX>_PATH` and `<PREFIX>_MODEL`. */
function overridden(base: Descriptor, { overrides }: AgentsConfig): Descriptor {
  const override = Object.entries(overrides).find(([name]) => isNamed(base, name))?.[1];
  const merged = {
    ...base,
    ...withoutUnset(override),
    command: { ...base.command, ...withoutUnset(override?.command) },
  };
  const path = process.env[`${envPrefix(merged)}_PATH`];
  const executable = path ? (/[/\\]/.test(path) ? resolve(expandHome(path)) : path) : merged.command.executable;
  // A built-in interpreter suits the built-in script, not whatever program replaces it.
  const replaced = executable !== base.command.executable && BUILT_IN.includes(base) && !/\.[cm]?js$/.test(executable);
  const interpreter = replaced ? override?.command?.interpreter : merged.command.interpreter;
  const model = process.env[`${envPrefix(merged)}_MODEL`] || merged.model;
  return { ...merged, model, command: { ...merged.command, executable, interpreter } };
}

export function envPrefix({ id, envPrefix }: Descriptor): string {
  return envPrefix ?? id.toUpperCase().replace(/[.-]/g, "_");
}

/** Every known agent, the user's own first. */
export function listDescriptors(config: AgentsConfig): Descriptor[] {
  return allDescriptors(config).map((descriptor) => overridden(descriptor, config));
}

export function findDescriptor(config: AgentsConfig, typed: string): Descriptor {
  const all = allDescriptors(config);
  const found = all.find((descriptor) => isNamed(descriptor, typed.trim().toLowerCase()));
  if (found) return overridden(found, config);
  const ids = all.filter(({ unsupported }) => !unsupported).map(({ id }) => id);
  throw new BusError(
    "unknown_agent",
    `agent ${quote(typed)} is not known.${didYouMean(typed, ids)} Use one of: ${ids.join(", ")}. agents probe shows which are installed.`,
  );
}

/** Why this agent may not be run, whether or not it is installed. */
export function whyBarred(descriptor: Descriptor, { allowedAgents }: AgentsConfig): string | undefined {
  if (descriptor.unsupported) return descriptor.unsupported;
  if (allowedAgents.length === 0 || allowedAgents.some((name) => isNamed(descriptor, name))) return undefined;
  return `agents.allowedAgents in ${configPath()} allows only: ${allowedAgents.join(", ")}.`;
}
