import * as v from "valibot";
import { followLog, type LogEvent, type LogPosition, latestEvents } from "../../bus/log.ts";
import { interruption } from "../../system/stdio.ts";
import { oneLine, shorten } from "../../text.ts";
import { count, toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { age, type View } from "../text/view.ts";

function renderEvent({ at, op, ...fields }: LogEvent, view: View): string {
  const show = (value: unknown): string =>
    oneLine(shorten(Array.isArray(value) ? value.join(", ") : String(value ?? ""), 100));
  const field = (key: string): string => show(fields[key]);
  const who = (key: string): string => view.name(field(key));
  const sentences: Record<string, () => string> = {
    send: () =>
      `${who("from")} → ${field("to")} ${view.dim(`[${field("kind")}]`)} ${field("subject")} ${view.dim(field("id"))}`,
    recv: () => `${who("by")} read from ${field("from")} ${view.dim(field("id"))}`,
    relay: () => `${who("from")} → ${field("to")} ${view.dim(field("id"))}`,
    state: () => `${who("name")} ${field("from")} → ${field("to")}`,
    group: () => `#${field("group")} ${field("change")} ${field("names")}`,
    task: () => `${field("task")} ${field("change")} by ${who("name")}: ${field("title")}`,
    board: () =>
      `${who("from")} wrote on ${field("group") ? `#${field("group")}` : "the board"} ${view.dim(`[${field("kind")}]`)}`,
  };
  const sentence = Object.hasOwn(sentences, op) ? sentences[op]?.() : Object.values(fields).map(show).join(" ");
  return `${view.dim(age(at).padStart(11))}  ${show(op).padEnd(5)}  ${sentence}`.trimEnd();
}

async function printAndFollow(events: readonly LogEvent[], end: LogPosition, context: Context): Promise<undefined> {
  for (const event of events) context.emit(event, (view) => renderEvent(event, view));
  for await (const event of followLog(context.bus(), end, context.signal ?? interruption()))
    context.emit(event, (view) => renderEvent(event, view));
}

export const log = defineOperation({
  summary: "Replay the latest events on the bus",
  examples: ["log", "log --limit 100", "log --follow --json"],
  input: v.strictObject({
    limit: v.optional(count("how many", 0), 20),
    follow: toggle("keep printing events as they happen"),
  }),
  stays: ({ follow }) => !!follow,
  run({ limit, follow }, context) {
    const { events, end } = latestEvents(context.bus(), limit);
    return follow ? printAndFollow(events, end, context) : { events };
  },
  render: ({ events }, view) =>
    events.length > 0 ? events.map((event) => renderEvent(event, view)) : "Nothing has happened yet.",
});
