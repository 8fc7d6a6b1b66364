// What a fresh checkout lacks before it is of use: its submodules, and the files that git does not track.
import { constants, copyFileSync, lstatSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { removeTree } from "../../disk/disk.ts";
import { decodeText } from "../../disk/text.ts";
import { BusError, ignoreCodes, resultOrError } from "../../errors.ts";
import { ABSENT, exists } from "../../system/files.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { Git } from "../../system/git/git.ts";
import { writeTarget } from "../../system/paths.ts";
import type { Submodule } from "./record.ts";

const INCLUDE_FILE = ".worktreeinclude";
/** Git may then fetch as the user's own config allows. */
const WITH_NETWORK = { GIT_ALLOW_PROTOCOL: process.env.GIT_ALLOW_PROTOCOL };

/** Copies the untracked files of the checkout `from` that its `.worktreeinclude` names. Gives their paths. */
export function copyIncluded(from: string, to: string): string[] {
  const bytes = ignoreCodes(ABSENT, () => readFileSync(join(from, INCLUDE_FILE)));
  const text = bytes ? decodeText(bytes) : "";
  if (text === undefined)
    throw new BusError("run_refused", `${join(from, INCLUDE_FILE)} is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  const patterns = text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/(?<!\\)[ \t]+$/, ""))
    .filter((line) => line && !line.startsWith("#"));
  if (patterns.length === 0) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)];
  return new Git(from).list(args).filter((path) => {
    const [source, target] = [join(from, path), join(to, path)];
    // The bus and the folder's name on it are not the run's to copy, and git lists a nested repository as a folder.
    if (path.endsWith("/") || path.split("/").some((part) => part === BUS_FOLDER || part === ".bus-peer")) return false;
    // A symlink in the commit could lead the copy out of the worktree.
    if (writeTarget(target) !== target || exists(target)) return false;
    mkdirSync(dirname(target), { recursive: true });
    if (lstatSync(source).isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else copyFileSync(source, target, constants.COPYFILE_FICLONE);
    return true;
  });
}

interface Filled {
  readonly submodules: Submodule[];
  readonly unfilled: string[];
}

/** Checks out every submodule of the worktree `top`, from the user's own copy in `source` where that has the commit. */
export function fillSubmodules(source: string, top: string, prefix = "", filled?: Filled): Filled {
  const result = filled ?? { submodules: [], unfilled: [] };
  const folder = join(top, prefix);
  if (!exists(join(folder, ".gitmodules"))) return result;
  const git = new Git(folder);
  const entries = git.list(["config", "-z", "-f", ".gitmodules", "--get-regexp", "\\.path$"], { allow: [1, 128] });
  const links = git.list(["ls-files", "-z", "--stage"]).filter((entry) => entry.startsWith("160000"));
  for (const link of links) {
    const place = link.slice(link.indexOf("\t") + 1);
    const path = prefix + place;
    const key = entries.find((entry) => entry.endsWith(`.path\n${place}`))?.slice(0, -`.path\n${place}`.length);
    const gitDir = key && fillOne(git, key, place, join(source, path));
    if (!gitDir) {
      result.unfilled.push(path);
      continue;
    }
    const tips = new Git(gitDir, gitDir).text(["rev-list", "--all", "--reflog", "--no-walk"]).split("\n");
    result.submodules.push({ path, gitDir, commit: link.split(" ")[1] ?? "", tips });
    fillSubmodules(source, top, `${path}/`, result);
  }
  return result;
}

/** Gives its git folder, or nothing when it cannot be had. Nothing is written to the user's config. */
function fillOne(git: Git, key: string, place: string, usersCopy: string): string | undefined {
  const folder = join(git.top, place);
  const local = findCheckout(usersCopy);
  const sources = [...(local?.top === usersCopy ? [local.commonDir] : []), undefined];
  for (const url of sources) {
    const outcome = resultOrError(() =>
      git.run(["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${place}`], {
        settings: [[`${key}.active`, "true"], ...(url ? [[`${key}.url`, url] as const] : [])],
        env: url ? { GIT_ALLOW_PROTOCOL: "file" } : WITH_NETWORK,
      }),
    );
    if (outcome instanceof BusError && outcome.code === "interrupted") throw outcome;
    const made = findCheckout(folder);
    if (made?.top !== folder) continue;
    if (!(outcome instanceof Error)) return made.commonDir;
    for (const half of [made.commonDir, folder]) removeTree(half);
    mkdirSync(folder);
  }
  return undefined;
}
