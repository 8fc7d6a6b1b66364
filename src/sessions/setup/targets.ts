// Which file gets a host's settings: the project's, unless that would put a path of this machine into a commit.

import { isAbsolute, join, relative, sep } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { isWithin, writeTarget } from "../../system/paths.ts";
import { oneLine } from "../../text.ts";
import type { ConfigFile, Plan } from "../host.ts";
import { isPresent, type Target } from "./config-file.ts";
import { statusInGit } from "./git.ts";

export type Placed = Target & {
  /** It must be kept out of git. */
  readonly excluded: boolean;
  /** The user's own file for the same host, when this is the project's. */
  readonly usersPath?: string | undefined;
  /** It is the user's own file, in place of the project's. */
  readonly standsIn?: boolean;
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
  return "text" in file ? { path, text: file.text } : { path, settings: file.settings };
}

/** `absolute` is the same file planned with no relative path, which would mean another place in the user's own. */
function inUsersFile(absolute: ConfigFile): Target | undefined {
  if (!absolute.userFile) return undefined;
  const { path, under = [] } = absolute.userFile;
  if ("text" in absolute) return { path, text: absolute.text };
  return { path, settings: absolute.settings.map((setting) => ({ ...setting, at: [...under, ...setting.at] })) };
}

function namesThisMachine(target: Target, { program }: Plan): boolean {
  if ("text" in target) return program.some(isAbsolute);
  const isPath = (value: unknown): boolean =>
    typeof value === "object" && value !== null
      ? Object.values(value).some(isPath)
      : typeof value === "string" && isAbsolute(value.replace(/^'/, ""));
  return isPath(target.settings);
}

function withoutSandboxSettings(target: Target): Target {
  return "text" in target
    ? target
    : { ...target, settings: target.settings.filter((setting) => !("replacesUsers" in setting)) };
}

/**
 * What opens the sandbox to the bus, where it can stay in the project's file, and the rest.
 * In the user's own file it would open this bus to the sandboxes of all their projects.
 */
function splitSandboxSettings(project: Target, plan: Plan): [Target | undefined, Target] {
  if ("text" in project) return [undefined, project];
  const opening = { ...project, settings: project.settings.filter((setting) => "replacesUsers" in setting) };
  return opening.settings.length > 0 && !namesThisMachine(opening, plan)
    ? [opening, withoutSandboxSettings(project)]
    : [undefined, project];
}

/** Where each of a host's files goes. To `remove`, where it is now. */
export function placeFiles(files: (plan: Plan) => ConfigFile[], plan: Plan, remove: boolean): Placed[] {
  const absolutes = files({ ...plan, busFolder: () => join(plan.root, BUS_FOLDER) });
  return files(plan).flatMap((file, index): Placed | Placed[] => {
    const project = inProject(file);
    const users = inUsersFile(absolutes[index] ?? file);
    if (!users) return checked({ ...project, excluded: false, everywhere: !!file.everywhere }, plan);
    const isPrivate = namesThisMachine(project, plan);
    const standing = isPrivate || file.local ? statusInGit(project.path) : "outside";
    // A file that the user made may be meant for a commit, so it is not ours to hide from git.
    const isShared = standing === "tracked" || (standing === "untracked" && exists(project.path) && !file.local);
    const [opening, rest] = splitSandboxSettings(project, plan);
    const isInUsers = (): boolean =>
      exists(project.path) && !isPresent(rest) && resultOrError(() => isPresent(users)) === true;
    if ((isPrivate && isShared && !(remove && isPresent(rest))) || (remove && isInUsers())) {
      const standIn = {
        ...(opening ? withoutSandboxSettings(users) : users),
        excluded: false,
        standsIn: true,
        everywhere: !file.userFile?.under,
      };
      return opening ? [checked({ ...opening, excluded: false, usersPath: users.path }, plan), standIn] : standIn;
    }
    return checked({ ...project, excluded: standing === "untracked", usersPath: users.path }, plan);
  });
}

/** A cloned repository could hold a symlink to any file of the user's. */
function checked(target: Placed, { folder, home }: Plan): Placed {
  if (!isWithin(target.path, folder) || isWithin(home, folder)) return target;
  const real = writeTarget(target.path);
  if (real && isWithin(real, findCheckout(folder)?.top ?? folder)) return target;
  throw new BusError(
    "unsafe_path",
    `${oneLine(target.path)} was left as it is: a symlink leads it out of the project. Replace the link, then run setup again.`,
  );
}
