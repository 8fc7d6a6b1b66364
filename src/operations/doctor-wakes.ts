import { readConfig } from "../agents/config.ts";
import { findStore } from "../agents/store.ts";
import { type Binding, bindingsOf } from "../agents/wake/bindings.ts";
import { readLedger } from "../agents/wake/ledger.ts";
import type { Bus } from "../bus/layout.ts";
import { requireParticipant } from "../bus/participants.ts";
import { type Finding, orWell } from "../bus/upkeep/finding.ts";
import { hasFlag, setFlag } from "../bus/wake-flags.ts";
import { orProblem } from "../errors.ts";
import { plural } from "../text.ts";

/** A config that cannot be read is the agents check's to report. */
export function checkWakes(bus: Bus): readonly Finding[] {
  const config = orProblem(readConfig);
  const bindings = config instanceof Error ? [] : bindingsOf(config, bus);
  if (config instanceof Error || bindings.length === 0) return [];
  const findingsOf = ({ name, agent }: Binding): Finding[] => {
    const absence = orProblem(() => requireParticipant(bus, name));
    if (absence instanceof Error)
      return [
        { status: "warn", detail: `${name} has a wake but is not on this bus`, cure: `agent-bus wake ${name} --off` },
      ];
    if (!hasFlag(bus, "bound", name))
      return [
        {
          status: "fault",
          detail: `This bus does not know that mail may wake ${name}`,
          fix: () => setFlag(bus, "bound", name),
        },
      ];
    const { problem } = readLedger(findStore(config.agents), bus, name);
    const cure = `Remove the cause, then send ${name} a message, or grant its wake with ${agent} again.`;
    return problem ? [{ status: "warn", detail: problem.replaceAll("\n", " "), cure }] : [];
  };
  return orWell(bindings.flatMap(findingsOf), `Mail may wake ${plural(bindings.length, "participant")}`);
}
