// Which file gets a host's settings: the project's, unless that would put a path of this machine into a commit.

import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { isWithin } from "../../system/paths.ts";
import type { ConfigFile, Plan, Setting } from "../host.ts";
import { checkStaysInside, isPresent, type Target } from "./config-file.ts";
import { canHideFromGit, statusInGit } from "./git.ts";
import { undoNoteFor } from "./undo-notes.ts";

export type Placed = Target & {
  /** It must be kept out of git. */
  readonly excluded: boolean;
  /** The user's own file for the same host, when this is the project's. */
  readonly usersPath?: string | undefined;
  /** It is the user's own file, in place of the project's. */
  readonly standsIn?: boolean;
  /** The user's own file does all that this one would, so ours is taken out of it. */
  readonly isUnwanted?: boolean;
  /** What we put there applies in every project. */
  readonly everywhere?: boolean;
};

export function makePlan(given: Omit<Plan, "busFolder">): Plan {
  const busFolder = join(given.root, BUS_FOLDER);
  const isPortable = isWithin(given.folder, given.root) && !findCheckout(given.folder)?.main;
  return { ...given, busFolder: (from) => (isPortable ? relative(from, busFolder).replaceAll(sep, "/") : busFolder) };
}

function inProject(file: ConfigFile): Target {
  const path = file.paths.find(exists) ?? file.paths[0];
  return "text" in file
    ? { path, text: file.text, textWithoutHooks: file.textWithoutHooks }
    : { path, settings: file.settings.map(withFormerBusFolder) };
}

const isBusFolder = (item: unknown): item is string =>
  typeof item === "string" && isAbsolute(item) && basename(item) === BUS_FOLDER;

/** A renamed project's file opens the sandbox to a bus folder that is gone, so that entry counts as ours. */
function withFormerBusFolder(setting: Setting): Setting {
  if (!("items" in setting) || !setting.items.some(isBusFolder)) return setting;
  return { ...setting, isOurs: (item) => setting.isOurs?.(item) || (isBusFolder(item) && !exists(dirname(item))) };
}

/** `absolute` is the same file planned with no relative path, which would mean another place in the user's own. */
function inUsersFile(absolute: ConfigFile, { isGlobal }: Plan): Target | undefined {
  if (!absolute.userFile) return undefined;
  const { path, under = [] } = absolute.userFile;
  if ("text" in absolute) return { path, text: absolute.text, textWithoutHooks: absolute.textWithoutHooks };
  return {
    path,
    settings: absolute.settings.map((setting) => ({ ...setting, at: [...(isGlobal ? [] : under), ...setting.at] })),
  };
}

function namesThisMachine(target: Target, { program }: Plan): boolean {
  if ("text" in target) return program.some(isAbsolute);
  const isPath = (value: unknown): boolean =>
    typeof value === "object" && value !== null
      ? Object.values(value).some(isPath)
      : typeof value === "string" && isAbsolute(value.replace(/^'/, ""));
  return isPath(target.settings);
}

const opensSandbox = (setting: Setting): boolean => "replacesUsers" in setting;

function withSettings(target: Target, keep: (setting: Setting) => boolean): Target {
  return "text" in target ? target : { ...target, settings: target.settings.filter(keep) };
}

/** `hidden` is the project's file, kept out of git. */
type Destination = "project" | "hidden" | "user";

/** The first row that fits decides. */
function chooseDestination(file: ConfigFile, project: Target, plan: Plan): Destination {
  const isPrivate = namesThisMachine(project, plan);
  const status = isPrivate || file.local ? statusInGit(project.path) : "outside";
  const ifPrivate = isPrivate ? "user" : "project";
  const isLinkedWorktree = findCheckout(plan.folder)?.main !== undefined;
  const rows: [boolean, Destination][] = [
    [status === "outside", "project"],
    [status === "tracked", ifPrivate],
    // In a linked worktree, what ignores it may be the main checkout's setup, which can be undone.
    [status === "ignored", isLinkedWorktree && canHideFromGit(project.path) ? "hidden" : "project"],
    // A file that the user made may be meant for a commit, so it is not ours to hide.
    [exists(project.path) && !file.local, ifPrivate],
    [canHideFromGit(project.path), "hidden"],
  ];
  return rows.find(([fits]) => fits)?.[1] ?? ifPrivate;
}

/** Where an earlier setup in this folder put the settings. */
function findDestination(file: ConfigFile, project: Target, users: Target, { folder }: Plan): Destination {
  if (isPresent(project) || resultOrError(() => isPresent(users)) !== true) return "project";
  const { folders } = undoNoteFor(users.path);
  const isForThisFolder =
    file.userFile?.under || folders.includes(folder) || (folders.length === 0 && exists(project.path));
  return isForThisFolder ? "user" : "project";
}

/** Where each of a host's files goes. With `present`, where it is now. */
export function placeFiles(files: (plan: Plan) => ConfigFile[], plan: Plan, present: boolean): Placed[] {
  const absolutes = files({ ...plan, busFolder: () => join(plan.root, BUS_FOLDER) });
  return files(plan).flatMap((file, index): Placed | Placed[] => {
    const project = inProject(file);
    const users = inUsersFile(absolutes[index] ?? file, plan);
    if (!users) return checked({ ...project, excluded: false, everywhere: !!file.everywhere }, plan);
    if (plan.isGlobal) return { ...users, excluded: false, standsIn: true, everywhere: true };
    // In the user's file, the sandbox setting would open this bus to all their projects. So where it can, it stays here.
    const sandbox = withSettings(project, opensSandbox);
    const sandboxStays = "settings" in sandbox && sandbox.settings.length > 0 && !namesThisMachine(sandbox, plan);
    const moves = (setting: Setting): boolean => !(sandboxStays && opensSandbox(setting));
    const destination = present
      ? findDestination(file, withSettings(project, moves), users, plan)
      : chooseDestination(file, project, plan);
    const here = (target: Target): Placed =>
      checked({ ...target, excluded: destination === "hidden", usersPath: users.path }, plan);
    if (destination !== "user") return here(project);
    const standIn = {
      ...withSettings(users, moves),
      excluded: false,
      standsIn: true,
      everywhere: !file.userFile?.under,
    };
    return sandboxStays ? [here(sandbox), standIn] : standIn;
  });
}

function checked(target: Placed, { folder, home }: Plan): Placed {
  if (isWithin(target.path, folder) && !isWithin(home, folder))
    checkStaysInside(target.path, findCheckout(folder)?.top ?? folder);
  return target;
}
