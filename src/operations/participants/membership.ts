import { realpathSync } from "node:fs";
import * as v from "valibot";
import type { Bus } from "../../bus/layout.ts";
import { countUnread } from "../../bus/mail/unread.ts";
import * as ending from "../../bus/participants/ending.ts";
import * as participants from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { rememberBus } from "../../config/known-buses.ts";
import { BusError } from "../../errors.ts";
import { liveSeat } from "../../sessions/presence.ts";
import { oneLine, plural } from "../../text.ts";
import { restoreBoundFlags } from "../../wake/bindings.ts";
import { text, toggle } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { next } from "../text/view.ts";
import { requireCallerMay } from "./who-may.ts";

const name = text("your name on the bus");
const role = v.optional(text("what you are responsible for", { value: "TEXT" }));

function refuseLiveSessionsName(bus: Bus, typed: string): void {
  const name = participants.findParticipant(bus, typed);
  if (name !== undefined && !isPerson(bus, name) && liveSeat(bus, name))
    throw new BusError("name_taken", `An agent's live session is ${name}. Choose another name for the person.`);
}

export const join = defineOperation({
  summary: "Take a name on the bus, and speak under it from this folder",
  examples: ['join web --role "React front end"', "join api --default"],
  input: v.strictObject({ name, role, default: toggle("make this the only name of this folder") }),
  positionals: ["name"],
  run(input, context) {
    const bus = context.bus();
    const asPerson = input.role === "person";
    if (asPerson || isPerson(bus, input.name)) requireCallerMay(context, "speak-as-person");
    if (asPerson) refuseLiveSessionsName(bus, input.name);
    context.checkName?.(input.name);
    const { name, created } = participants.join(bus, input.name, {
      role: input.role,
      kind: asPerson ? "person" : undefined,
      folder: context.speakAs && realpathSync.native(context.cwd),
    });
    rememberBus(bus);
    if (created) restoreBoundFlags(bus);
    const others = context.speakAs?.(name, input.default ?? false) ?? [];
    return { name, root: bus.root, bus: bus.name, created, unread: countUnread(bus, name), shares_folder_with: others };
  },
  *render({ name, bus, created, unread, shares_folder_with: others }, view) {
    yield `${view.good("✓")} ${created ? "Joined" : "Back on"} bus ${oneLine(bus)} as ${view.name(name)}`;
    if (others.length > 0) {
      yield view.warn(`This folder is also ${oneLine(others.join(", "))}, so commands here need --peer NAME.`);
      yield next(view, "To make it yours alone", `join ${name} --default`);
    } else
      yield unread > 0
        ? next(view, `${plural(unread, "message")} waiting`, "recv")
        : next(view, "See who is here", "list");
  },
});

export const leave = defineOperation({
  summary: "Leave the bus; mail is kept for a return",
  examples: ["leave", "leave api"],
  input: v.strictObject({ name: v.optional(text("who leaves; you by default")) }),
  positionals: ["name"],
  run(input, context) {
    const bus = context.bus();
    if (input.name !== undefined && isPerson(bus, input.name)) requireCallerMay(context, "speak-as-person");
    const name = ending.leave(bus, input.name ?? context.me().name);
    context.forgetName?.(name);
    return { name, root: bus.root, unread: countUnread(bus, name) };
  },
  render: ({ name, unread }, view) => [
    `${view.good("✓")} ${view.name(name)} has left${unread > 0 ? `, with ${plural(unread, "unread message")} kept` : ""}`,
    next(view, "To come back", `join ${name}`),
  ],
});

export const whoami = defineOperation({
  summary: "Show which bus and name commands here use, and why",
  examples: ["whoami"],
  input: v.strictObject({}),
  run(_, context) {
    const { name, source } = context.me();
    return { name, root: context.bus().root, bus: context.bus().name, source };
  },
  render: ({ name, root, bus, source }, view) => [
    `${view.name(name)} on bus ${view.bold(oneLine(bus))} in ${oneLine(root)}`,
    view.dim(`Named by ${oneLine(source)}`),
  ],
});

export const joinTool = defineTool({
  name: "join",
  description: "Take another name, or set your role. You have a name already.",
  effect: "adds",
  input: v.strictObject({ name: v.string(), role: v.optional(v.string()) }),
  run: join.run,
});
