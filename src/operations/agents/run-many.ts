import * as v from "valibot";
import { parseJson, withoutComments } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { text } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { table } from "../table.ts";
import { next } from "../view.ts";
import { launchMany } from "./run.ts";

/** A list, `{"runs": […]}`, one run, or one run a line. */
function parseRuns(json: string): unknown[] {
  const clean = withoutComments(json);
  const whole = parseJson(clean) as { runs?: unknown } | null | undefined;
  if (whole) return [whole.runs ?? whole].flat();
  const lines = clean.split("\n").filter((line) => line.trim());
  const runs = lines.map(parseJson);
  if (!runs.includes(undefined)) return runs;
  throw new BusError(
    "invalid_input",
    'FILE is not valid JSON. It should hold a list such as [{"agent": "claude", "prompt": "…"}].',
  );
}

export const runMany = defineOperation({
  summary: "Start up to 16 runs from a JSON list",
  examples: ["agents run-many runs.json"],
  input: v.strictObject({
    file: text("a JSON list of {agent, prompt, cwd, model, …}; - reads standard input", { fromFile: true }),
  }),
  positionals: ["file"],
  run: ({ file }, context) => launchMany(parseRuns(file), context),
  render({ runs }, view) {
    const rows = runs.map(({ agent, sessionId, error }) => [
      sessionId ?? view.bad("refused"),
      oneLine(agent),
      error ?? "",
    ]);
    const ids = runs.flatMap(({ sessionId }) => sessionId ?? []);
    return [table(rows), ...(ids.length > 0 ? [next(view, "To wait for them", `agents wait ${ids.join(" ")}`)] : [])];
  },
  exitCode: ({ started }) => (started > 0 ? 0 : 1),
});
