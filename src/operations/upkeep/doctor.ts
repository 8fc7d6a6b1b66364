import * as v from "valibot";
import type { Finding } from "../../bus/upkeep/finding.ts";
import type { Findings } from "../../bus/upkeep/upkeep.ts";
import { type Failure, readFailures } from "../../config/failure-log.ts";
import { BusError, explain, resultOrError } from "../../errors.ts";
import { oneLine, plural } from "../../text.ts";
import { toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { checkFailures, renderFailures } from "./failures.ts";
import { FEATURES } from "./features.ts";

type Check = () => Findings;

/** Where the bus does not open, one line says why, and its checks are left out. */
function checksFor(context: Context): [name: string, check: Check][] {
  const bus = resultOrError(context.bus);
  const ofUser = FEATURES.flatMap(({ userChecks = {} }) => Object.entries(userChecks));
  ofUser.push(["background", () => checkFailures(bus instanceof Error ? undefined : bus.root)]);
  if (bus instanceof Error) return [["root", () => [{ status: "fault", detail: explain(bus).message }]], ...ofUser];
  const ofBus = FEATURES.flatMap(({ checks = {} }) => Object.entries(checks));
  return [...ofBus.map(([name, check]): [string, Check] => [name, () => check(bus, context.cwd)]), ...ofUser];
}

interface Line {
  name: string;
  ok: boolean;
  status: Finding["status"] | "fixed";
  detail: string;
  cure?: string | undefined;
}

type Report = { ok: boolean; checks: Line[] } | { failures: Failure[] };

async function findingsOf(check: Check): Promise<readonly Finding[]> {
  try {
    return await check();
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
  examples: ["doctor", "doctor --fix", "doctor --log"],
  input: v.strictObject({
    fix: toggle("apply the safe cures; no message is deleted"),
    log: toggle("only print what failed in the background: hooks, servers, wakers, supervisors"),
  }),
  startsNothing: () => true,
  async run({ fix = false, log }, context): Promise<Report> {
    if (log && fix) throw new BusError("usage", "Give --fix or --log, not both.");
    if (log) return { failures: readFailures() };
    const checks: Line[] = [];
    for (const [name, check] of checksFor(context)) {
      context.progress(`Checking ${name}…`);
      for (const finding of await findingsOf(check)) checks.push(await lineOf(name, finding, fix));
    }
    return { ok: checks.every(({ ok }) => ok), checks };
  },
  *render(report, view) {
    if ("failures" in report) return yield* renderFailures(report.failures, view);
    const { checks } = report;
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
  exitCode: (report) => ("failures" in report || report.ok ? 0 : 1),
});
