import * as v from "valibot";
import { isObject, parseLenientJson } from "../../disk/text.ts";
import { BusError, explain } from "../../errors.ts";
import { oneLine } from "../../text.ts";
import { text } from "../fields.ts";
import { type Context, defineOperation, defineTool, parseInput, withoutNulls } from "../operation.ts";
import { table } from "../text/table.ts";
import { next } from "../text/view.ts";
import { allowanceFields } from "./allowance.ts";
import { howToGetResults } from "./reports.ts";
import { launch, RunInput } from "./run.ts";

const MAX_AT_ONCE = 16;
const Item = v.strictObject({ ...RunInput.entries, ...allowanceFields });

function launchMany(items: readonly unknown[], context: Context) {
  if (items.length < 1 || items.length > MAX_AT_ONCE) {
    throw new BusError("invalid_input", `runs has ${items.length} items. Give from 1 to ${MAX_AT_ONCE} at a time.`);
  }
  const runs = items.map((item, index) => {
    const fields = isObject(item) ? withoutNulls(item) : null;
    try {
      const { agent, sessionId, status } = launch(parseInput(Item, fields), context);
      return { index, agent, started: true, sessionId, status };
    } catch (error) {
      return { index, agent: String(fields?.agent ?? ""), started: false, error: explain(error).message };
    }
  });
  const count = runs.filter((each) => each.started).length;
  const hint = count > 0 ? howToGetResults(context) : "None started: see each error.";
  return { requested: runs.length, started: count, failed: runs.length - count, runs, hint };
}

/** A list, `{"runs": […]}`, one run, or one run a line. */
function parseRuns(json: string): unknown[] {
  for (const parts of [[json], json.split("\n")]) {
    try {
      const values = parts.map(parseLenientJson).filter((value) => value !== undefined);
      return values.flatMap((value) => (isObject(value) && value.runs) || value);
    } catch {
      // It is not of this form.
    }
  }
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
  exitCode: ({ failed }) => (failed > 0 ? 1 : 0),
});

/** Some models send only the fields that a schema names. */
const ITEM_PROPERTIES = Object.fromEntries([
  ...["agent", "prompt", "cwd", "model", "effort", "permission"].map((name) => [name, { type: "string" }]),
  ["timeoutMs", { type: "number" }],
  ["worktree", { type: "boolean" }],
]);

export const runManyTool = defineTool({
  name: "agents_run_many",
  description: "Start 1 to 16 runs in parallel. A refused item does not stop the others.",
  effect: "launches",
  input: v.strictObject({
    // Each item is checked apart, so that a bad one refuses only itself.
    runs: v.array(
      v.pipe(
        v.unknown(),
        v.metadata({ type: "object", properties: ITEM_PROPERTIES, required: ["agent", "prompt"] }),
        v.description("any arguments of agents_run"),
      ),
    ),
  }),
  run: ({ runs }, context) => launchMany(runs, context),
});
