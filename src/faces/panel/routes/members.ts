import { resolve } from "node:path";
import * as v from "valibot";
import { addMembers, createGroup, renameGroup } from "../../../bus/groups/changes.ts";
import { groupInfo, readGroups, requireGroup } from "../../../bus/groups/groups.ts";
import { MAX_SUBJECT_LENGTH } from "../../../bus/mail/message.ts";
import { sameName } from "../../../bus/participants/names.ts";
import {
  findParticipant,
  join,
  listParticipants,
  readProfile,
  requireParticipant,
} from "../../../bus/participants/participants.ts";
import { findProjects } from "../../../bus/participants/projects.ts";
import { isRemote } from "../../../bus/sites/sites.ts";
import { BusError } from "../../../errors.ts";
import { wake } from "../../../operations/wake/wake.ts";
import { quote } from "../../../text.ts";
import type { Candidate } from "../parent.ts";
import { defineRoute, type PanelContext } from "./route.ts";

function everyCandidate(context: PanelContext): Candidate[] {
  const bus = context.bus();
  const projects = findProjects(bus, context.me().name);
  const all: Candidate[] = [
    ...context.parent.candidates,
    ...projects.map((project) => ({ ...project, kind: "project" as const })),
    ...listParticipants(bus).map((name) => ({ name, kind: "participant" as const })),
  ];
  return all.filter(({ name }, index) => all.findIndex((other) => sameName(other.name, name)) === index);
}

/** Who could be added to a group: what the parent offers, projects under the root, and participants. */
export const candidates = defineRoute({
  input: v.strictObject({}),
  run: (_, context) => ({ candidates: everyCandidate(context) }),
});

/** Adds a candidate to a group, joining it to the bus if need be. The page names it, and never gives a folder. */
export const invite = defineRoute({
  input: v.strictObject({ group: v.string(), name: v.string() }),
  run(input, context) {
    const bus = context.bus();
    const group = requireGroup(bus, input.group).name;
    const candidate = everyCandidate(context).find(({ name }) => sameName(name, input.name));
    // A session's name says little, so it starts with its title for a role.
    const role = candidate?.kind === "session" && !findParticipant(bus, candidate.name) ? candidate.title : undefined;
    const name =
      candidate && !isRemote(candidate.name)
        ? join(bus, candidate.name, { folder: candidate.folder, role }).name
        : requireParticipant(bus, input.name);
    const changed = addMembers(bus, group, [name]);
    context.parent.tell({ added: { name, group } });
    return groupInfo(changed);
  },
});

/** Changes only the fields that are given. The rename comes first, since it is the step that can be refused. */
export const editGroup = defineRoute({
  input: v.strictObject({
    id: v.string(),
    name: v.optional(v.string()),
    purpose: v.optional(v.pipe(v.string(), v.maxLength(MAX_SUBJECT_LENGTH))),
  }),
  run({ id, name, purpose }, context) {
    const bus = context.bus();
    const found = readGroups(bus).groups.find((group) => group.id === id);
    if (!found) throw new BusError("unknown_group", "This group has been deleted. Make a new one instead.");
    const renamed = name === undefined ? found : renameGroup(bus, found.name, name);
    return groupInfo(purpose === undefined ? renamed : createGroup(bus, renamed.name, purpose));
  },
});

/** Every wake of this bus. `extras` are its flags that the panel cannot give, and so would lose by a change. */
export const wakes = defineRoute({
  input: v.strictObject({}),
  async run(_, context) {
    const bus = context.bus();
    const bindings = (await wake.run({}, context)).bindings.map((binding) => {
      const { name, permission, model, cwd, remote, maxTokens, ask, allow = [] } = binding;
      const ownFolder = resolve(bus.root, (findParticipant(bus, name) && readProfile(bus, name).folder) || ".");
      const extras = [
        permission !== "read-only" && `--permission ${permission}`,
        model && `--model ${model}`,
        cwd !== ownFolder && `--cwd ${cwd}`,
        remote && "--remote",
        maxTokens && `--max-tokens ${maxTokens}`,
        ask && "--ask",
        ...allow.map((command) => `--allow ${quote(command)}`),
      ];
      return { ...binding, extras: extras.filter((flag) => typeof flag === "string") };
    });
    return { bindings };
  },
});
