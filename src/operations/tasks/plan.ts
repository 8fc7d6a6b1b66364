import type { TaskDraft } from "../../bus/tasks/adding.ts";
import { MAX_OPEN_TASKS } from "../../bus/tasks/task.ts";
import { isObject, parseJson } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import { didYouMean, oneLine, quote, shorten } from "../../text.ts";

const FIELDS = ["id", "title", "body", "after", "for"];
const SHAPE = 'A plan is a JSON list such as [{"id": "a", "title": "…"}, {"title": "…", "after": ["a"]}].';

const refuse = (problem: string): BusError => new BusError("invalid_input", `${problem} Nothing was added.`);

/** Reads JSON as people write it, with comments and trailing commas. */
export async function parsePlanText(saved: string): Promise<unknown> {
  // A model's plan often comes in a Markdown code block. Its lines stay, so that an error names the right one.
  const text = /^\s*```/.test(saved)
    ? saved
        .replace(/```\w*/, "")
        .trimEnd()
        .replace(/```$/, "")
    : saved;
  if (!text.trim()) throw refuse(`The plan is empty. ${SHAPE}`);
  const strict = parseJson(text);
  if (strict !== undefined) return strict;
  const { json } = await import("../../config/formats/json.ts");
  try {
    return json.parse(text);
  } catch (error) {
    throw refuse(`The plan is not JSON: ${oneLine(shorten((error as Error).message, 200))}. ${SHAPE}`);
  }
}

/** A field that we do not know is refused: it may be a misspelt `after`, without which tasks would start early. */
export function draftsOfPlan(plan: unknown): TaskDraft[] {
  const isWrapped = isObject(plan) && Object.keys(plan).join().toLowerCase() === "tasks";
  const entries = isWrapped ? Object.values(plan)[0] : plan;
  if (!Array.isArray(entries)) throw refuse(`The plan is not a list. ${SHAPE}`);
  if (entries.length > MAX_OPEN_TASKS)
    throw new BusError(
      "too_large",
      `The plan has ${entries.length} tasks, and the limit is 10,000. Nothing was added.`,
    );
  return entries.map((entry, index) => draftOf(entry, `Entry ${index + 1} of the plan`));
}

function draftOf(entry: unknown, where: string): TaskDraft {
  if (!isObject(entry)) throw refuse(`${where} is not an object. ${SHAPE}`);
  const fields: Record<string, unknown> = {};
  for (const [typed, value] of Object.entries(entry)) {
    const key = typed.trim().toLowerCase();
    if (!FIELDS.includes(key))
      throw refuse(
        `${where} has the field ${quote(typed)}.${didYouMean(key, FIELDS)} The fields are: ${FIELDS.join(", ")}.`,
      );
    if (key in fields) throw refuse(`${where} has the field "${key}" twice.`);
    fields[key] = value ?? undefined;
  }
  const text = (key: string, value = fields[key]): string | undefined => {
    // People number their tasks.
    if (Number.isSafeInteger(value)) return String(value);
    if (value === undefined || typeof value === "string") return value?.trim() ? value : undefined;
    throw refuse(`${where} needs text in "${key}", not ${oneLine(shorten(String(JSON.stringify(value)), 60))}.`);
  };
  const title = text("title");
  if (title === undefined) throw refuse(`${where} has no "title".`);
  const after = [fields.after].flat().flatMap((id) => text("after", id) ?? []);
  return { id: text("id"), title, body: text("body"), after, for: text("for") };
}
