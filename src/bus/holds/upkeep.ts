import type { Bus } from "../layout.ts";
import { quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk, unreadable } from "../upkeep/finding.ts";
import type { Upkeep } from "../upkeep/upkeep.ts";
import { holdsPath, readHolds } from "./store.ts";

function checkHolds(bus: Bus): readonly Finding[] {
  const findings = unreadable(
    () => readHolds(bus),
    () => quarantine(bus, "holds", holdsPath(bus)),
  );
  return findingsOrOk(findings, "the holds can be read");
}

export const holdUpkeep: Upkeep = { checks: { holds: checkHolds } };
