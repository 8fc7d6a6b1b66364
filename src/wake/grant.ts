import type { Bus } from "../bus/layout.ts";
import { clearFlag, isWaking, setFlag } from "../bus/mail/wake-flags.ts";
import type { Config } from "../config/config.ts";
import { editConfig, keyIn } from "../config/edit.ts";
import { type Binding, isFor } from "./bindings.ts";
import { recordPidNamespace } from "./capability.ts";
import { readLedger, saveLedger } from "./ledger.ts";

/** Replaces the binding of `name` in the user's config, or with no `binding` removes it. */
export function setBinding(bus: Bus, name: string, binding: Binding | undefined): Config {
  const config = editConfig((written, { wake }) => {
    const section = (written[keyIn(written, "wake")] ?? {}) as Record<string, unknown>;
    const others = ((section[keyIn(section, "bindings")] ?? []) as unknown[]).filter(
      (_, index) => !isFor(wake.bindings[index] as Binding, bus, name),
    );
    const added = binding ? [JSON.parse(JSON.stringify(binding))] : [];
    written[keyIn(written, "wake")] = { ...section, [keyIn(section, "bindings")]: [...others, ...added] };
  });
  for (const flag of ["bound", "due"] as const) (binding ? setFlag : clearFlag)(bus, flag, name);
  const store = recordPidNamespace(config);
  const ledger = readLedger(store, bus, name);
  // Granting again is how a user says that what failed should be tried once more.
  if (binding && ledger.tried.length > 0 && !isWaking(bus, name))
    saveLedger(store, bus, name, { ...ledger, tried: [], problem: undefined });
  return config;
}
