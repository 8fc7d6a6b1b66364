import * as v from "valibot";
import { readConfig } from "../agents/config.ts";
import { listDescriptors } from "../agents/descriptors.ts";
import type { Bus } from "../bus/layout.ts";
import { checkDisk, checkLayout } from "../bus/upkeep/disk-checks.ts";
import { checkHolds, checkMail, checkParticipants, checkQuarantine, checkRoot } from "../bus/upkeep/file-checks.ts";
import type { Finding } from "../bus/upkeep/finding.ts";
import { checkGroups } from "../bus/upkeep/group-checks.ts";
import { checkLocks, checkTemporaries } from "../bus/upkeep/leftovers.ts";
import { checkRelay } from "../bus/upkeep/relay-upkeep.ts";
import { explain } from "../errors.ts";
import { oneLine, plural } from "../text.ts";
import { toggle } from "./fields.ts";
import { type Context, defineOperation } from "./operation.ts";

type Findings = readonly Finding[] | Promise<readonly Finding[]>;
type Check = (context: Context) => Findings;

/** By name, in the order of the report. A check that throws is a fault, and stops no other. */
const CHECKS: Record<string, Check> = {
  root: (context) => checkRoot(context.bus()),
  layout: onBus(checkLayout),
  disk: onBus(checkDisk),
  participants: onBus(checkParticipants),
  groups: onBus(checkGroups),
  mail: onBus(checkMail),
  holds: onBus(checkHolds),
  locks: onBus(checkLocks),
  temporary: onBus(checkTemporaries),
  quarantine: onBus(checkQuarantine),
  hosts: onBus(async (bus, { cwd }) => (await import("./doctor-hosts.ts")).checkHosts(bus, cwd)),
  wakes: onBus(async (bus) => (await import("./doctor-wakes.ts")).checkWakes(bus)),
  relay: onBus(checkRelay),
  agents: () => [
    {
      status: "ok",
      detail: `The config is valid: ${plural(listDescriptors(readConfig().agents).length, "agent")} known`,
    },
  ],
};

/** Skips the check when the bus does not open, which `root` reports. */
function onBus(check: (bus: Bus, context: Context) => Findings): Check {
  return (context) => {
    try {
      context.bus();
    } catch {
      return [];
    }
    return check(context.bus(), context);
  };
}

interface Line {
  name: string;
  ok: boolean;
  status: Finding["status"] | "fixed";
  detail: string;
  cure?: string | undefined;
}

async function findingsOf(check: Check, context: Context): Promise<readonly Finding[]> {
  try {
    return await check(context);
  } catch (error) {
    return [{ status: "fault", detail: explain(error).message }];
  }
}

async function lineOf(name: string, { status, detail, cure, fix }: Finding, fixing: boolean): Promise<Line> {
  const line = { name, ok: status !== "fault", status, detail };
  if (!fixing || !fix) return { ...line, cure: cure ?? (fix && "Run: agent-bus doctor --fix") };
  try {
    await fix();
    return { ...line, ok: true, status: "fixed" };
  } catch (error) {
    return { ...line, cure: `The fix failed: ${explain(error).message}` };
  }
}

export const doctor = defineOperation({
  summary: "Check the bus, and say how to cure what is wrong",
  examples: ["doctor", "doctor --fix"],
  input: v.strictObject({ fix: toggle("apply the safe cures; no message is deleted") }),
  async run({ fix = false }, context) {
    const checks: Line[] = [];
    for (const [name, check] of Object.entries(CHECKS)) {
      context.progress(`Checking ${name}…`);
      for (const finding of await findingsOf(check, context)) checks.push(await lineOf(name, finding, fix));
    }
    return { ok: checks.every(({ ok }) => ok), checks };
  },
  *render({ checks }, view) {
    const marks = { ok: view.good("✓"), fixed: view.good("✓"), warn: view.warn("!"), fault: view.bad("✗") };
    const width = Math.max(...checks.map(({ name }) => name.length));
    for (const { name, status, detail, cure } of checks) {
      yield `${marks[status]} ${name.padEnd(width)}  ${status === "fixed" ? view.good("fixed: ") : ""}${oneLine(detail)}`;
      if (cure) yield `${" ".repeat(width + 4)}${view.dim(oneLine(cure))}`;
    }
    const count = (status: Line["status"]): number => checks.filter((line) => line.status === status).length;
    const [faults, warnings] = [count("fault"), count("warn")];
    yield faults + warnings === 0 ? "\nAll is well." : `\n${plural(faults, "fault")}, ${plural(warnings, "warning")}.`;
  },
  exitCode: ({ ok }) => (ok ? 0 : 1),
});
