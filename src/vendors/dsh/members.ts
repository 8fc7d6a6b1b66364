// Who DSH's sessions and workspaces are on a bus.

import { type Bus, participantPath } from "../../bus/layout.ts";
import { hasLeft } from "../../bus/participants/participants.ts";
import { findProjects } from "../../bus/participants/projects.ts";
import { findBus } from "../../config/which-bus.ts";
import { resultOrError } from "../../errors.ts";
import { sha256 } from "../../hash.ts";
import { rememberedName } from "../../sessions/seats/seats.ts";
import { exists } from "../../system/files.ts";

export interface DshWorkspace {
  readonly path: string;
  readonly title: string;
  /** The ids of its sessions, without the archived ones. */
  readonly sessions: readonly string[];
}

const SESSIONS_OFFERED = 80;

/**
 * The name under which a session joins. It is not the folder's, as in other hosts: DSH's conversations never end, so
 * that name would go to whichever spoke first after each restart, with the mail of the one before.
 */
export function firstName(session: string): string {
  return `dsh-${sha256(session, 8)}`;
}

export function currentName(bus: Bus, session: string): string {
  return rememberedName(bus, session) ?? firstName(session);
}

export function isOnBus(bus: Bus, session: string): boolean {
  return exists(participantPath(bus, firstName(session))) && !hasLeft(bus, currentName(bus, session));
}

export function busOf(root: string | undefined, folder: string): Bus | undefined {
  const bus = resultOrError(() => findBus(root, folder));
  return bus instanceof Error ? undefined : bus;
}

/** What the panel offers as members. `workspaces` are those on this bus, and `listed` is newest first. */
export function candidatesOf(
  bus: Bus,
  workspaces: readonly DshWorkspace[],
  listed: readonly { id: string; title: string }[],
): object[] {
  const folders = new Map(workspaces.flatMap(({ path, sessions }) => sessions.map((id) => [id, path])));
  const titles = new Map(workspaces.map(({ path, title }) => [path, title]));
  const sessions = listed.filter(({ id }) => folders.has(id)).slice(0, SESSIONS_OFFERED);
  const projects = findProjects(bus, "", [...titles.keys()]).filter(({ folder }) => titles.has(folder));
  return [
    ...projects.map(({ name, folder }) => {
      const title = titles.get(folder);
      return { name, folder, kind: "project", agent: "dsh", title: title === name ? undefined : title };
    }),
    ...sessions.map(({ id, title }) => ({ name: currentName(bus, id), kind: "session", title })),
  ];
}
