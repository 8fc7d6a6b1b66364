import type { Finding } from "../../bus/upkeep/finding.ts";
import { type Failure, readFailures } from "../../config/failure-log.ts";
import { oneLine, plural, shorten } from "../../text.ts";
import { age, type View } from "../text/view.ts";

const RECENT_MS = 24 * 3_600_000;

/** Doctor's line about the failure log. `root` leaves out what failed on other buses. */
export function checkFailures(root: string | undefined): Finding[] {
  const recent = readFailures().filter(
    ({ at, bus }) => Date.now() - Date.parse(at) < RECENT_MS && (bus === undefined || bus === root),
  );
  const last = recent.at(-1);
  if (!last)
    return [{ status: "ok", detail: "nothing failed in the last day; for older failures: agent-bus doctor --log" }];
  const detail = `${plural(recent.length, "failure")} in the last day; the latest, ${age(last.at)}: ${last.source}: ${shorten(last.message, 100)}`;
  return [{ status: "warn", detail, cure: "See them with: agent-bus doctor --log" }];
}

export function* renderFailures(failures: readonly Failure[], view: View): Generator<string> {
  if (failures.length === 0) yield "Nothing has failed in the background.";
  for (const { at, source, who, bus, message } of failures) {
    yield `${view.bold(oneLine(source))} ${view.dim(oneLine([who, bus, age(at)].filter(Boolean).join(" · ")))}`;
    yield `  ${oneLine(message)}`;
  }
}
