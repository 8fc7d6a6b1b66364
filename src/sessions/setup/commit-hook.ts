// The pre-commit hook that runs `guard --staged`, beside whatever hook is there.

import { chmodSync, lstatSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { BUS_FOLDER, FORMAT_FILE, MARKER_FILE } from "../../bus/layout.ts";
import type { Finding } from "../../bus/upkeep/finding.ts";
import { BusError, explain, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Checkout, findCheckout } from "../../system/git/checkout.ts";
import { runGit } from "../../system/git/run.ts";
import { isWithin } from "../../system/paths.ts";
import { HAS_FILE_MODES } from "../../system/platform.ts";
import { shellCommand, shellWord } from "../../system/shell.ts";
import { oneLine } from "../../text.ts";
import type { Plan } from "../host.ts";
import { applyEdit, checkWritable, planEdit } from "./config-file.ts";
import { type ConfigureOptions, changeOf, type FileChange, type HostOutcome } from "./configure.ts";
import { lefthookHasGuard, setUpLefthook } from "./lefthook.ts";

const MARK = "# added by agent-bus setup git";
const OUR_LINE = /^.*# added by agent-bus setup git\r?\n/m;
const SHELL_SHEBANG = /^#!.*\b(ba|da|k|z)?sh\b.*\n/;
/** A hook that cannot take our line gets this after its name, and ours then runs it. */
const KEPT = ".before-agent-bus";
const NEW_HOOK = "#!/bin/sh\n";
const WRAPPER = `${NEW_HOOK}[ ! -x "$0${KEPT}" ] || exec "$0${KEPT}" "$@"\n`;
/** In the `.git` folder, so never committed. It contains the program's full path, since git GUIs have a short PATH. */
const LAUNCHER = "agent-bus-launcher";

function launcherText({ fullProgram }: Plan): string {
  const paths = fullProgram.filter((word) => word === resolve(word));
  const isThere = paths.map((path) => `[ -e ${shellCommand([path])} ]`).join(" && ");
  return `${NEW_HOOK}${isThere} && exec ${shellCommand(fullProgram)} "$@"
command -v agent-bus >/dev/null && exec agent-bus "$@"
echo "agent-bus has moved or is gone, so held files were not checked. Run agent-bus setup git again." >&2
`;
}

/**
 * It names no path of this machine, since the hook may be tracked. In a clone with no launcher it tries PATH.
 * Git starts a hook at the top, and the committer's name is that of the folder where the commit was typed.
 */
function guardLine({ root }: Plan, top: string): string {
  const below = isWithin(top, root) ? "" : `"$top"/${shellWord(relative(top, root).replaceAll(sep, "/"))}`;
  const steps = [
    "top=$PWD",
    `launcher="$(CDPATH= cd "$(git rev-parse --git-common-dir)" && pwd)/${LAUNCHER}"`,
    `if [ -f "$launcher" ]; then set -- sh "$launcher"; elif command -v agent-bus >/dev/null; then set -- agent-bus; else exit 0; fi`,
    ...(below ? [`[ -e ${below}/${MARKER_FILE} ] || [ -e ${below}/${BUS_FOLDER}/${FORMAT_FILE} ] || exit 0`] : []),
    `cd "./$GIT_PREFIX" 2>/dev/null || :`,
    `"$@" guard --staged${below && ` --root ${below}`}`,
  ];
  return `(${steps.join("; ")}) || exit 1 ${MARK}\n`;
}

interface HookPlace {
  readonly checkout: Checkout;
  readonly path: string;
  readonly launcher: string;
  readonly line: string;
  readonly isHusky: boolean;
}

function findHook(plan: Plan): HookPlace {
  const checkout = findCheckout(plan.folder);
  const found = runGit(checkout?.top, ["rev-parse", "--git-path", "hooks"]);
  if (!checkout || found.status !== 0)
    throw new BusError("host_config", `git finds no repository at ${oneLine(plan.folder)}. Run setup git inside one.`);
  const folder = resolve(checkout.top, found.stdout.replace(/\r?\n$/, ""));
  const top = checkout.main ?? checkout.top;
  const line = guardLine({ ...plan, root: isWithin(plan.root, top) ? plan.root : top }, top);
  if (![checkout.top, checkout.commonDir, top].some((own) => isWithin(folder, own)))
    throw new BusError(
      "host_config",
      `core.hooksPath is ${oneLine(folder)}, which other repositories may share, so it was left as it is. Put this in its pre-commit yourself: ${line.trim()}`,
    );
  // Husky writes its `_` folder anew at each install, and gives the file above it to sh.
  const isHusky = basename(folder) === "_";
  const path = join(isHusky ? dirname(folder) : folder, "pre-commit");
  return { checkout, path, launcher: join(checkout.commonDir, LAUNCHER), line, isHusky };
}

/** `foreign` cannot take our line: it is a link, is switched off, or is no shell script. */
type PresentHook =
  | { readonly kind: "none" | "foreign" }
  | { readonly kind: "script"; readonly text: string; readonly withoutOurs: string; readonly mode: number };

function readHook({ path, isHusky }: HookPlace): PresentHook {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return { kind: "none" };
  const bytes = stats.isFile() ? readFileSync(path) : undefined;
  if (!bytes?.equals(Buffer.from(bytes.toString()))) return { kind: "foreign" };
  const text = bytes.toString();
  const isOn = !HAS_FILE_MODES || (stats.mode & 0o100) !== 0;
  if (!(isHusky || OUR_LINE.test(text) || (isOn && SHELL_SHEBANG.test(text)))) return { kind: "foreign" };
  return { kind: "script", text, withoutOurs: text.replace(OUR_LINE, ""), mode: stats.mode };
}

/** Whether a renamed hook of the user's is there. A setup that was killed may have got no further than that. */
const hasKept = (path: string): boolean => lstatSync(path + KEPT, { throwIfNoEntry: false }) !== undefined;

interface HookChange {
  readonly change: FileChange["change"];
  readonly note?: string;
  apply(): void;
}

function writing(path: string, before: string | undefined, after: string | undefined, mode = 0o755): HookChange {
  const edit = { path, before, after };
  if (before !== undefined) checkWritable(edit);
  const apply = (): void => {
    applyEdit(edit, mode);
    if (after !== undefined) chmodSync(path, mode);
  };
  return { change: changeOf(edit), apply };
}

/**
 * | The hook       | What setup does                                                   |
 * | none           | Makes one with our line.                                          |
 * | a shell script | Puts our line at its top, since it may end with `exit` or `exec`. |
 * | anything else  | Renames it, and makes one that runs our line and then the user's. |
 */
function addGuard({ path, line }: HookPlace, hook: PresentHook): HookChange | undefined {
  const withLine = (script: string): string => {
    const shebang = SHELL_SHEBANG.exec(script)?.[0] ?? "";
    return shebang + line + script.slice(shebang.length);
  };
  if (hook.kind === "none") return writing(path, undefined, withLine(hasKept(path) ? WRAPPER : NEW_HOOK));
  if (hook.kind === "script") {
    const after = withLine(hook.withoutOurs);
    return after === hook.text ? undefined : writing(path, hook.text, after, hook.mode);
  }
  if (hasKept(path))
    throw new BusError("host_config", `${oneLine(path + KEPT)} is in the way. Remove it, then run setup git again.`);
  const apply = (): void => {
    renameSync(path, path + KEPT);
    writing(path, undefined, withLine(WRAPPER)).apply();
  };
  return { change: "updated", note: `Your own hook is now pre-commit${KEPT}, and runs after the guard.`, apply };
}

/**
 * | The hook                     | What `--remove` does           |
 * | is missing, but was renamed  | Gives it its name back.        |
 * | lacks our line               | Nothing.                       |
 * | runs the one that we renamed | Gives that one its name back.  |
 * | has nothing but ours         | Deletes it.                    |
 * | has the user's lines too     | Takes our line out.            |
 */
function removeGuard({ path }: HookPlace, hook: PresentHook, original = path): HookChange | undefined {
  const giveBack: HookChange = { change: "updated", apply: () => renameSync(original + KEPT, path) };
  // Where lefthook has put our hook aside, the renamed one goes back to that place.
  if (hook.kind === "none" && hasKept(path) && !exists(`${path}.old`)) return giveBack;
  if (hook.kind !== "script" || hook.text === hook.withoutOurs) return undefined;
  const { text, withoutOurs, mode } = hook;
  if (withoutOurs === WRAPPER && hasKept(original)) return giveBack;
  if (withoutOurs === WRAPPER || withoutOurs === NEW_HOOK) return writing(path, text, undefined);
  return writing(path, text, withoutOurs, mode);
}

function changeHook(plan: Plan, { remove, dryRun }: ConfigureOptions): Pick<HostOutcome, "files" | "notes"> {
  const place = resultOrError(() => findHook(plan));
  // Where no hook could have been added, there is none to take out.
  if (place instanceof Error && remove) return { files: [], notes: [] };
  if (place instanceof Error) throw place;
  const hook = remove ? removeGuard(place, readHook(place)) : addGuard(place, readHook(place));
  const launcher = planEdit({ path: place.launcher, text: launcherText(plan) }, remove);
  // `lefthook install` puts the hook that it replaces aside, and `lefthook uninstall` brings that back.
  const aside = { ...place, path: `${place.path}.old` };
  const asideHook = remove ? removeGuard(aside, readHook(aside), place.path) : undefined;
  if (!dryRun) {
    if (launcher) applyEdit(launcher);
    hook?.apply();
    asideHook?.apply();
  }
  const lefthook = setUpLefthook(place.checkout, place.line, { remove, dryRun });
  // The launcher is part of the hook, and is named only when it alone changes.
  const file = hook
    ? { path: place.path, change: hook.change }
    : launcher && { path: launcher.path, change: changeOf(launcher) };
  return {
    files: [...(file ? [{ ...file, host: "git" }] : []), ...lefthook.files],
    notes: [...(hook?.note ? [hook.note] : []), ...lefthook.notes],
  };
}

export function setUpGit(plan: Plan, options: ConfigureOptions): HostOutcome {
  const outcome: HostOutcome = { host: "git", title: "git", files: [], notes: [] };
  try {
    return { ...outcome, ...changeHook(plan, options) };
  } catch (error) {
    return { ...outcome, problem: explain(error).message };
  }
}

/** Whether `setup git` was run in this clone, and not undone. */
export function hasCommitGuard(folder: string): boolean {
  const checkout = findCheckout(folder);
  return checkout !== undefined && exists(join(checkout.commonDir, LAUNCHER));
}

function runsGuard(place: HookPlace): boolean {
  const hook = readHook(place);
  if (hook.kind !== "script") return false;
  return hook.text !== hook.withoutOurs || (hook.text.includes("lefthook") && lefthookHasGuard(place.checkout));
}

/** Hook managers write pre-commit anew, without our line. */
export function checkCommitGuard(plan: Plan): Finding[] {
  if (!hasCommitGuard(plan.folder)) return [];
  const place = resultOrError(() => findHook(plan));
  if (!(place instanceof Error) && runsGuard(place)) return [];
  const cure = `In ${oneLine(plan.folder)}, run: agent-bus setup git. If a hook manager keeps replacing the hook, have it run agent-bus guard --staged, and run: agent-bus setup git --remove`;
  return [
    { status: "fault", detail: "git: the pre-commit hook has lost the guard, so held files can be committed.", cure },
  ];
}
