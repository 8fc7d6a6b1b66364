import type { Bus } from "../bus/layout.ts";
import { hasFlag, isWaking, setFlag } from "../bus/mail/wake-flags.ts";
import { requireParticipant } from "../bus/participants/participants.ts";
import { type Finding, findingsOrOk } from "../bus/upkeep/finding.ts";
import type { Upkeep } from "../bus/upkeep/upkeep.ts";
import { readConfig } from "../config/config.ts";
import { resultOrError } from "../errors.ts";
import { sendUnsentReport } from "../runs/participant.ts";
import { runsWithUnsentReplies } from "../runs/replies.ts";
import { findStore, readRun } from "../runs/store.ts";
import { plural } from "../text.ts";
import { type Binding, bindingsOf, namesThatLostBinding } from "./bindings.ts";
import { readLedger } from "./ledger.ts";

/** A config that cannot be read is the agents check's to report. */
function checkWakes(bus: Bus): readonly Finding[] {
  const config = resultOrError(readConfig);
  if (config instanceof Error) return [];
  const bindings = bindingsOf(config, bus);
  const lost = namesThatLostBinding(config, bus).map(
    (name): Finding => ({
      status: "warn",
      detail: `Mail no longer wakes ${name}: your config has no wake for it here, as after a project is moved or copied`,
      cure: `Grant it again with: agent-bus wake ${name} --agent AGENT (or: agent-bus wake ${name} --off)`,
    }),
  );
  if (bindings.length === 0) return lost;
  const findingsOf = ({ name, agent }: Binding): Finding[] => {
    const absence = resultOrError(() => requireParticipant(bus, name));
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
    const { problem, outbox } = readLedger(findStore(config.agents), bus, name);
    if (outbox && !isWaking(bus, name))
      return [{ status: "warn", detail: `${name} has replies that were not sent`, cure: "agent-bus wake" }];
    const cure = `Remove the cause, then send ${name} a message, or grant its wake with ${agent} again.`;
    return problem ? [{ status: "warn", detail: problem.replaceAll("\n", " "), cure }] : [];
  };
  return findingsOrOk(
    [...lost, ...bindings.flatMap(findingsOf)],
    `Mail may wake ${plural(bindings.length, "participant")}`,
  );
}

/** Finds the reports of delegated runs that a failing disk kept off this bus. */
function checkReports(bus: Bus): readonly Finding[] {
  const config = resultOrError(readConfig);
  if (config instanceof Error) return [];
  const store = findStore(config.agents);
  return runsWithUnsentReplies(store)
    .filter((id) => readRun(store, id)?.bus?.root === bus.root)
    .map((id) => ({
      status: "fault",
      detail: `The report of ${id} was not sent`,
      fix: () => sendUnsentReport(store, id),
    }));
}

export const wakeUpkeep: Upkeep = { checks: { wakes: checkWakes, reports: checkReports } };
