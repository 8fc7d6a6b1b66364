import * as v from "valibot";
import { addMembers, createGroup, deleteGroup, removeMembers, renameGroup } from "../../bus/groups/changes.ts";
import { type GroupInfo, groupInfo, readGroups, requireGroup } from "../../bus/groups/groups.ts";
import { requireParticipant } from "../../bus/participants/participants.ts";
import { oneLine, shorten } from "../../text.ts";
import { text, texts } from "../fields.ts";
import { defineOperation, defineTool, type Operation, parseInput } from "../operation.ts";
import { addressee } from "../participants/addressee.ts";
import { offset, page } from "../text/paging.ts";
import { table } from "../text/table.ts";
import { next, type View } from "../text/view.ts";

const group = text("the group's name");
const names = v.pipe(texts("one or more participants"), v.minLength(1, "must name at least one participant"));

export function renderGroups(groups: readonly GroupInfo[], view: View): string {
  const members = (group: GroupInfo): string =>
    shorten(oneLine(group.members.join(", ")), 60) || view.dim("no members");
  return table(
    groups.map((group) => [view.bold(`#${group.name}`), members(group), view.dim(shorten(oneLine(group.purpose), 60))]),
    view.columns(),
  );
}

function* renderGroup({ name, purpose, members }: GroupInfo, view: View): Generator<string> {
  yield `${view.bold(`#${name}`)} ${view.dim(oneLine(purpose))}`.trimEnd();
  if (members.length === 0) yield next(view, "No members. To add some", `group add ${name} NAME…`);
  else yield* [`  ${oneLine(members.join(", "))}`, next(view, "To write to them", `send '#${name}' -s "…"`)];
}

export const ls = defineOperation({
  summary: "List the groups",
  examples: ["group ls"],
  input: v.strictObject({}),
  run(_, context) {
    const { groups, problems } = readGroups(context.bus());
    return { groups: groups.map(groupInfo), ...(problems.length > 0 && { problems }) };
  },
  render: ({ groups, problems = [] }, view) => [
    groups.length > 0 ? renderGroups(groups, view) : next(view, "No groups. To make one", "group create NAME"),
    ...problems.map((problem) => view.warn(`! ${oneLine(problem)}`)),
  ],
});

export const create = defineOperation({
  summary: "Make a group",
  examples: ['group create pipeline --purpose "From overlay to film"'],
  input: v.strictObject({ group, purpose: v.optional(text("what it is for", { value: "TEXT" })) }),
  positionals: ["group"],
  run: ({ group, purpose }, context) => groupInfo(createGroup(context.bus(), group, purpose)),
  render: renderGroup,
});

export const add = defineOperation({
  summary: "Add members, who get what is sent from now on",
  examples: ["group add pipeline web api render"],
  input: v.strictObject({ group, names }),
  positionals: ["group", "names"],
  run: ({ group, names }, context) =>
    groupInfo(
      addMembers(
        context.bus(),
        group,
        names.map((name) => addressee(context, name)),
      ),
    ),
  render: renderGroup,
});

export const rm = defineOperation({
  summary: "Remove members, who still get what was already sent",
  examples: ["group rm pipeline render"],
  input: add.input,
  positionals: ["group", "names"],
  run: ({ group, names }, context) => groupInfo(removeMembers(context.bus(), group, names)),
  render: renderGroup,
});

export const show = defineOperation({
  summary: "Show a group's purpose and members",
  examples: ["group show pipeline"],
  input: v.strictObject({ group }),
  positionals: ["group"],
  run: ({ group }, context) => groupInfo(requireGroup(context.bus(), group)),
  render: renderGroup,
});

export const rename = defineOperation({
  summary: "Rename a group, keeping its history and board",
  examples: ["group rename pipeline film"],
  input: v.strictObject({ group, to: text("its new name") }),
  positionals: ["group", "to"],
  run: ({ group, to }, context) => groupInfo(renameGroup(context.bus(), group, to)),
  render: renderGroup,
});

export const remove = defineOperation({
  summary: "Delete a group; members still get what was already sent",
  examples: ["group delete pipeline"],
  input: show.input,
  positionals: ["group"],
  run: ({ group }, context) => groupInfo(deleteGroup(context.bus(), group)),
  render: ({ name }, view) => `${view.good("✓")} Deleted #${name}`,
});

/** Deleting and renaming are left to people, so that the tool destroys nothing and hosts may run it unasked. */
const TOOL_ACTIONS: Record<"create" | "add" | "rm" | "show", Operation> = { create, add, rm, show };

export const groupTool = defineTool({
  name: "group",
  description: "Manage groups. Only members send to a group or write on its board.",
  effect: "adds",
  input: v.strictObject({
    action: v.picklist(["ls", "create", "add", "rm", "show"]),
    group: v.optional(v.string()),
    names: v.optional(texts("the members, for create, add and rm")),
    purpose: v.optional(v.string()),
    offset,
  }),
  keeps: ["groups", "members"],
  async run({ action, offset, ...input }, context) {
    if (action === "ls") {
      const { groups, problems } = await ls.run({}, context);
      const { items, next_offset } = page(groups, context.pageSize, offset);
      return { groups: items, problems, next_offset };
    }
    const call = (operation: Operation, fields: object): unknown =>
      operation.run(parseInput(operation.input, fields), context);
    const { names, ...rest } = input;
    if (action !== "create" || !names?.length) return call(TOOL_ACTIONS[action], action === "create" ? rest : input);
    // Checked first, so that a mistyped member leaves no group behind.
    for (const name of names) requireParticipant(context.bus(), addressee(context, name));
    call(create, rest);
    return call(add, { group: rest.group, names });
  },
});
