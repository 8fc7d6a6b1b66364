import { join, relative } from "node:path";
import { findCheckout, worktreesOf } from "../system/git/checkout.ts";
import { isWithin, realPath } from "../system/paths.ts";
import type { Config } from "./config.ts";

type ProjectSettings = Config["projects"][string];

/** The config's defaults for the real path `folder`. For each key, the nearest project that sets it counts. */
export function projectSettings({ projects }: Config, folder: string): ProjectSettings {
  const all = Object.entries(projects).map(([path, settings]) => ({ path: realPath(path) ?? path, settings }));
  if (all.length === 0) return {};
  const places = [folder, inMainCheckout(folder) ?? folder];
  const fields = all
    .filter(({ path }) => places.some((place) => isWithin(place, path)))
    .sort((a, b) => a.path.length - b.path.length)
    .flatMap(({ settings }) => Object.entries(settings));
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** A linked worktree counts as its project, if the project's repository knows it: any folder can claim to be one. */
function inMainCheckout(folder: string): string | undefined {
  const checkout = findCheckout(folder);
  if (!checkout?.main || !worktreesOf(checkout).includes(checkout.top)) return undefined;
  return join(checkout.main, relative(checkout.top, folder));
}
