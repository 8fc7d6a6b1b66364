import type { Bus } from "../bus/layout.ts";
import { clearFlag, hasFlag, setFlag } from "../bus/mail/wake-flags.ts";
import { isPerson } from "../bus/participants/person.ts";
import type { Config } from "../config/config.ts";
import { editConfig, keyIn } from "../config/edit.ts";
import { append } from "../disk/publish.ts";
import { BusError } from "../errors.ts";
import type { Store } from "../runs/store.ts";
import { type Binding, isFor } from "./bindings.ts";
import { recordPidNamespace } from "./capability.ts";
import { lockLedger, retryPath, Sleeper } from "./ledger.ts";

/** Replaces the binding of `name` in the user's config, or with no `binding` removes it. */
export function setBinding(bus: Bus, name: string, binding: Binding | undefined): Config {
  if (binding && isPerson(bus, name))
    throw new BusError("wake_refused", `${name} is a person, and a person cannot be woken. Bind an agent's name.`);
  const config = editConfig((written, { wake }) => {
    const section = (written[keyIn(written, "wake")] ?? {}) as Record<string, unknown>;
    const others = ((section[keyIn(section, "bindings")] ?? []) as unknown[]).filter(
      (_, index) => !isFor(wake.bindings[index] as Binding, bus, name),
    );
    const added = binding ? [JSON.parse(JSON.stringify(binding))] : [];
    written[keyIn(written, "wake")] = { ...section, [keyIn(section, "bindings")]: [...others, ...added] };
  });
  const store = recordPidNamespace(config);
  if (binding) forgetFailures(store, bus, name);
  for (const flag of ["bound", "due"] as const) (binding ? setFlag : clearFlag)(bus, flag, name);
  clearFlag(bus, "held", name);
  // A wake that is under way still has its replies to send.
  if (hasFlag(bus, "open", name)) setFlag(bus, "due", name);
  return config;
}

/** Granting again is how a user says that what failed should be tried once more, and not in the same conversation. */
export function forgetFailures(store: Store, bus: Bus, name: string): void {
  const release = lockLedger(store, bus, name);
  if (!release) return void append(store, retryPath(store, bus, name), "");
  try {
    new Sleeper(store, bus, name).forgetFailures();
  } finally {
    release();
  }
}
