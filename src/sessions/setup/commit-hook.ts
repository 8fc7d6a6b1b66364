// The pre-commit hook that runs `guard --staged`, beside whatever hook is there.

import { chmodSync, lstatSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { MARKER_FILE } from "../../bus/layout.ts";
import { BusError, explain, resultOrError } from "../../errors.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { runGit } from "../../system/git/run.ts";
import { isWithin } from "../../system/paths.ts";
import { HAS_FILE_MODES } from "../../system/platform.ts";
import { shellWord } from "../../system/shell.ts";
import { oneLine } from "../../text.ts";
import type { Plan } from "../host.ts";
import { applyEdit, checkWritable } from "./config-file.ts";
import type { ConfigureOptions, FileChange, HostOutcome } from "./configure.ts";

const MARK = "# added by agent-bus setup git";
const OUR_LINE = /^.*# added by agent-bus setup git\r?\n/m;
const SHELL_SHEBANG = /^#!.*\b(ba|da|k|z)?sh\b.*\n/;
/** A hook that cannot take our line gets this after its name, and ours then runs it. */
const KEPT = ".before-agent-bus";
const NEW_HOOK = "#!/bin/sh\n";
const WRAPPER = `${NEW_HOOK}[ ! -x "$0${KEPT}" ] || exec "$0${KEPT}" "$@"\n`;

/** Git starts a hook at the top, and the committer's name is that of its own folder. Commits work on without the program. */
function guardLine({ program, root }: Plan, top: string): string {
  const isBelowTop = !isWithin(top, root);
  const needs = [
    `command -v ${shellWord(program[0])} >/dev/null`,
    ...(isBelowTop ? [`[ -e ${shellWord(join(root, MARKER_FILE))} ]`] : []),
  ];
  const guard = [...program, "guard", "--staged", ...(isBelowTop ? ["--root", root] : [])].map(shellWord).join(" ");
  return `if ${needs.join(" && ")}; then (cd "./$GIT_PREFIX" 2>/dev/null || :; ${guard}) || exit 1; fi ${MARK}\n`;
}

function findHook(plan: Plan): { path: string; line: string; isHusky: boolean } {
  const checkout = findCheckout(plan.folder);
  const found = runGit(checkout?.top, ["rev-parse", "--git-path", "hooks"]);
  if (!checkout || found.status !== 0)
    throw new BusError("host_config", `git finds no repository at ${oneLine(plan.folder)}. Run setup git inside one.`);
  const folder = resolve(checkout.top, found.stdout.replace(/\r?\n$/, ""));
  const line = guardLine(plan, checkout.main ?? checkout.top);
  if (![checkout.top, checkout.commonDir, checkout.main ?? checkout.top].some((own) => isWithin(folder, own)))
    throw new BusError(
      "host_config",
      `core.hooksPath is ${oneLine(folder)}, which other repositories may share, so it was left as it is. Put this in its pre-commit yourself: ${line.trim()}`,
    );
  // Husky writes its `_` folder anew at each install, and gives the file above it to sh.
  const isHusky = basename(folder) === "_";
  return { path: join(isHusky ? dirname(folder) : folder, "pre-commit"), line, isHusky };
}

function withLine(script: string, line: string): string {
  // At the top, since a hook may end with `exit` or `exec`.
  const shebang = SHELL_SHEBANG.exec(script)?.[0] ?? "";
  return shebang + line + script.slice(shebang.length);
}

function changeHook(plan: Plan, { remove, dryRun }: ConfigureOptions): Pick<HostOutcome, "files" | "notes"> {
  const hook = resultOrError(() => findHook(plan));
  // Where no hook could have been added, there is none to take out.
  if (hook instanceof Error && remove) return { files: [], notes: [] };
  if (hook instanceof Error) throw hook;
  const { path, line, isHusky } = hook;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const bytes = stats?.isFile() ? readFileSync(path) : undefined;
  const before = bytes?.equals(Buffer.from(bytes.toString())) ? bytes.toString() : undefined;
  const theirs = before?.replace(OUR_LINE, "");
  if (remove && theirs === before) return { files: [], notes: [] };
  const isOn = !HAS_FILE_MODES || ((stats?.mode ?? 0) & 0o100) !== 0;
  const takesLine = theirs !== undefined && (isHusky || theirs !== before || (isOn && SHELL_SHEBANG.test(theirs)));
  const movesAside = stats !== undefined && !takesLine;
  if (movesAside && lstatSync(path + KEPT, { throwIfNoEntry: false }))
    throw new BusError("host_config", `${oneLine(path + KEPT)} is in the way. Remove it, then run setup git again.`);
  const rest = movesAside ? WRAPPER : (theirs ?? NEW_HOOK);
  const isAllOurs = rest === NEW_HOOK || rest === WRAPPER;
  const after = remove ? (isAllOurs ? undefined : rest) : withLine(rest, line);
  if (after === before) return { files: [], notes: [] };
  if (takesLine) checkWritable({ path, before, after });
  if (!dryRun) {
    if (movesAside) renameSync(path, path + KEPT);
    if (remove && rest === WRAPPER && lstatSync(path + KEPT, { throwIfNoEntry: false })) renameSync(path + KEPT, path);
    else applyEdit({ path, before: takesLine ? before : undefined, after });
    if (after !== undefined) chmodSync(path, takesLine && stats ? stats.mode : 0o755);
  }
  const change: FileChange["change"] = !stats
    ? "created"
    : after === undefined && rest !== WRAPPER
      ? "removed"
      : "updated";
  const notes = movesAside ? [`Your own hook is now pre-commit${KEPT}, and runs after the guard.`] : [];
  return { files: [{ path, host: "git", change }], notes };
}

export function setUpGit(plan: Plan, options: ConfigureOptions): HostOutcome {
  const outcome: HostOutcome = { host: "git", title: "git", files: [], notes: [] };
  try {
    return { ...outcome, ...changeHook(plan, options) };
  } catch (error) {
    return { ...outcome, problem: explain(error).message };
  }
}
