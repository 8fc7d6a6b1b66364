import { join, relative } from "node:path";
import { findCheckout, worktreesOf } from "../system/git/checkout.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Config } from "./config.ts";

type ProjectSettings = Config["projects"][string];

/** The config's defaults for the real path `folder`. For each key, the nearest project that sets it counts. */
export function projectSettings(config: Config, folder: string): ProjectSettings {
  const fields = projectsOf(config, folder).flatMap(({ settings }) => Object.entries(settings));
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** The command that applies to `folder`, and the folder above or at it that the command was set for. */
export function projectCommand(config: Config, folder: string, key: "check" | "prepare") {
  const project = projectsOf(config, folder).findLast(({ settings }) => settings[key] !== undefined);
  const text = project?.settings[key];
  return project && text ? { text, folder: project.folder } : undefined;
}

/** The nearest is last. Seen from a linked worktree, a project's `folder` is in that worktree. */
function projectsOf({ projects }: Config, folder: string) {
  const all = Object.entries(projects).map(([path, settings]) => ({ path: realPath(path) ?? path, settings }));
  if (all.length === 0) return [];
  const places = [folder, inMainCheckout(folder) ?? folder];
  return all
    .sort((a, b) => a.path.length - b.path.length)
    .flatMap(({ path, settings }) => {
      const place = places.find((each) => isWithin(each, path));
      return place ? { settings, folder: join(folder, relative(place, path)) } : [];
    });
}

/** A linked worktree counts as its project, if the project's repository knows it: any folder can claim to be one. */
function inMainCheckout(folder: string): string | undefined {
  const checkout = findCheckout(folder);
  if (!checkout?.main || !worktreesOf(checkout).includes(checkout.top)) return undefined;
  return join(checkout.main, relative(checkout.top, folder));
}
