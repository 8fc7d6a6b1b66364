import * as v from "valibot";
import { showState } from "../../bus/holds/store.ts";
import { findParticipant, requireParticipant, storeKind } from "../../bus/participants/participants.ts";
import { PHASES, type Phase, readState, STATE_LISTS, updateState } from "../../bus/participants/state.ts";
import { BusError } from "../../errors.ts";
import { endDeadSessions } from "../../sessions/ending.ts";
import { oneLine } from "../../text.ts";
import { text, texts } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { offset, page } from "../text/paging.ts";
import { age, type View } from "../text/view.ts";
import { addressee } from "./addressee.ts";
import { itemText } from "./item-text.ts";

function paintPhase(phase: Phase, view: View): string {
  return { idle: view.dim, working: view.good, blocked: view.bad, delivering: view.warn }[phase](phase);
}

const items = (description: string): v.OptionalSchema<v.GenericSchema<string[]>, undefined> =>
  v.optional(texts(`${description}; repeat for more, or give "" to clear`, { value: "TEXT" }));

export const state = defineOperation({
  summary: "Read anyone's state, or change your own",
  examples: [
    "state api",
    'state --phase working --now "Rendering 500 cards"',
    'state --phase blocked --blockers "No preview yet"',
  ],
  input: v.strictObject({
    name: v.optional(text("whose state; yours by default")),
    phase: v.optional(text(PHASES.join(", "), { value: "PHASE" })),
    now: v.optional(text("what you are doing", { value: "TEXT" })),
    role: v.optional(text("what you are responsible for", { value: "TEXT" })),
    blockers: items("what you wait for"),
    produces: items("what you make"),
    consumes: items("what you use"),
    wants: items("what would help you"),
    holds: items("what you occupy besides files, such as a port"),
  }),
  positionals: ["name"],
  run({ name: typed, phase, ...fields }, context) {
    const bus = context.bus();
    if (typed && PHASES.includes(typed as Phase) && !findParticipant(bus, typed))
      throw new BusError(
        "unknown_participant",
        `No participant "${typed}". To set your phase: agent-bus state --phase ${typed}`,
      );
    const name = typed === undefined ? context.me().name : requireParticipant(bus, addressee(context, typed));
    const patch = { ...fields, phase: phase as Phase | undefined };
    const changes = Object.values(patch).some((value) => value !== undefined);
    if (changes && name !== context.me().name)
      throw new BusError(
        "invalid_input",
        `You are ${context.me().name}, and only ${name} changes its own state. Leave the name out to change yours.`,
      );
    if (typed !== undefined) endDeadSessions(bus, [name]);
    if (patch.role !== undefined) storeKind(bus, name);
    return showState(bus, changes ? updateState(bus, name, patch) : readState(bus, name));
  },
  *render(state, view) {
    const line = (label: string, value: string): string[] =>
      value ? [`  ${view.dim(label.padEnd(9))} ${oneLine(value)}`] : [];
    yield `${view.name(state.name)} ${paintPhase(state.phase, view)} ${view.dim(age(state.updated_at))}`;
    yield* [...line("role", state.role), ...line("now", state.now)];
    for (const list of STATE_LISTS)
      yield* state[list].flatMap((item, index) => line(index === 0 ? list : "", itemText(item)));
  },
});

export const readStateTool = defineTool({
  name: "read_state",
  description: "See what a participant is doing, instead of asking. With no name: everyone and the groups.",
  effect: "reads",
  input: v.strictObject({ name: v.optional(v.string()), offset }),
  quotesPeers: true,
  async run({ name, offset = 0 }, context) {
    if (name !== undefined) return state.run({ name: addressee(context, name) }, context);
    const you = context.me().name;
    const { participants, groups, problems } = await (await import("./list.ts")).list.run({}, context);
    const { items, next_offset } = page<unknown>([...participants, ...groups], context.pageSize, offset);
    const split = Math.max(0, participants.length - offset);
    return { you, participants: items.slice(0, split), groups: items.slice(split), problems, next_offset };
  },
});

const strings = v.optional(v.array(v.string()));

export const setStateTool = defineTool({
  name: "set_state",
  description: "Publish what you are doing. blocked needs blockers. A list replaces the old one.",
  effect: "adds",
  input: v.strictObject({
    phase: v.optional(v.picklist(PHASES)),
    now: v.optional(v.string()),
    role: v.optional(v.string()),
    blockers: strings,
    produces: strings,
    consumes: strings,
    wants: strings,
    holds: strings,
  }),
  async run(input, context) {
    const { name, phase, updated_at } = await state.run(input, context);
    return { name, phase, updated_at };
  },
});
