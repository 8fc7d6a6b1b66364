import * as v from "valibot";
import { addMembers } from "../../../bus/groups/changes.ts";
import { groupInfo, requireGroup } from "../../../bus/groups/groups.ts";
import { sameName } from "../../../bus/participants/names.ts";
import { findParticipant, join, listParticipants, requireParticipant } from "../../../bus/participants/participants.ts";
import { findProjects } from "../../../bus/participants/projects.ts";
import { isRemote } from "../../../bus/sites/sites.ts";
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
