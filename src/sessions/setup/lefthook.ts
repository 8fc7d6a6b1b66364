// `lefthook install` writes pre-commit anew, so the guard also goes into lefthook's local config, which nobody commits.

import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isMap, type ParsedNode, parseDocument } from "yaml";
import { BusError, explain, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { type Checkout, worktreesOf } from "../../system/git/checkout.ts";
import { setExcluded } from "../../system/git/exclude.ts";
import { oneLine } from "../../text.ts";
import { applyEdit, checkStaysInside, checkWritable, type Edit, planEdit, readHostFile } from "./config-file.ts";
import { type ConfigureOptions, changeOf, type FileChange, type HostOutcome } from "./configure.ts";
import { addSetting } from "./settings.ts";

/** In the `.git` folder. It holds the same line as the hook. */
const GUARD_SCRIPT = "agent-bus-guard";
const MARK = " # added by agent-bus setup git";
const AT = ["pre-commit", "commands", "agent-bus"];
/** With no double quote, which lefthook breaks on Windows. An empty IFS keeps a path with a space whole. */
const RUN = `set -f; IFS=; guard=$(git rev-parse --git-common-dir)/${GUARD_SCRIPT}; test ! -f $guard || sh $guard`;
const SETTING = { at: AT, fields: { run: RUN } };

/** The config that lefthook reads, of the many names that it allows. */
function findConfig(top: string, name: string): string | undefined {
  return ["yml", "yaml", "json", "jsonc", "toml"]
    .flatMap((ending) => ["", ".", ".config/"].map((start) => join(top, `${start}${name}.${ending}`)))
    .find(exists);
}

/** The local config of the checkout at `top`, which may not exist yet. Undefined where lefthook is not used. */
function localConfig(top: string): string | undefined {
  const dot = (main: string): string => (basename(main).startsWith(".") ? "." : "");
  const main = findConfig(top, "lefthook");
  return findConfig(top, "lefthook-local") ?? (main && join(top, `${dot(main)}lefthook-local.yml`));
}

function planLocalEdit(path: string, remove: boolean): Edit | undefined {
  if (!/\.ya?ml$/.test(path)) return planEdit({ path, settings: [SETTING] }, remove);
  const before = readHostFile(path);
  const after = remove ? withoutOurLines(before ?? "") : withOurLines(path, before ?? "");
  return after === (before ?? "") ? undefined : { path, before, after: after || undefined };
}

/** Whether lefthook runs the guard in this checkout. */
export function lefthookHasGuard({ top, commonDir }: Checkout): boolean {
  const path = localConfig(top);
  return !!path && exists(join(commonDir, GUARD_SCRIPT)) && !resultOrError(() => planLocalEdit(path, false));
}

/** Each checkout has a local config of its own. `line` is the guard's line in the hook. */
export function setUpLefthook(
  checkout: Checkout,
  line: string,
  { remove, dryRun }: ConfigureOptions,
): Pick<HostOutcome, "files" | "notes"> {
  const tops = new Set([checkout.main ?? checkout.top, checkout.top, ...(remove ? worktreesOf(checkout) : [])]);
  const configs = [...tops].flatMap((top) => {
    const path = localConfig(top);
    return path ? { top, path } : [];
  });
  const script = { path: join(checkout.commonDir, GUARD_SCRIPT), text: line };
  const scriptEdit = planEdit(script, remove || configs.length === 0);
  if (scriptEdit && !dryRun) applyEdit(scriptEdit);
  const [files, notes]: [FileChange[], string[]] = [[], []];
  for (const { top, path } of configs) {
    const failure = resultOrError(() => {
      const edit = planLocalEdit(path, remove);
      if (!edit) return;
      checkStaysInside(path, top);
      checkWritable(edit);
      const pattern = `/${basename(path)}`;
      const isNew = edit.before === undefined;
      if (!dryRun) {
        if (isNew) setExcluded(checkout, pattern, true);
        applyEdit(edit);
        if (edit.after === undefined) setExcluded(checkout, pattern, false);
      }
      files.push({ path, host: "git", change: changeOf(edit), ...(isNew && { excluded: true }) });
    });
    // The line in the hook works all the same, until lefthook is next installed.
    if (failure instanceof Error) notes.push(explain(failure).message);
  }
  return { files, notes };
}

/** A key of ours stays while the user has lines under it. */
function withoutOurLines(text: string): string {
  const kept: string[] = [];
  let indentBelow = 0;
  for (const line of text.split(/(?<=\n)|(?<=^\uFEFF)/).reverse()) {
    const indent = line.search(/\S/);
    if (line.trimEnd().endsWith(MARK) && (indentBelow <= indent || line.includes(GUARD_SCRIPT))) continue;
    if (/^\s*[^\s#]/.test(line)) indentBelow = indent;
    kept.push(line);
  }
  return kept.reverse().join("");
}

/** Adds whole lines at the top of the deepest table that exists, so that every byte of the user's stays. */
function withOurLines(path: string, original: string): string {
  const bom = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  const text = original.slice(bom.length);
  const document = parseDocument(text);
  if (document.errors.length > 0) throw cannotEdit(path, "it is not valid YAML");
  if (document.hasIn(AT)) return original;
  const depth = AT.findIndex((_, index) => !document.hasIn(AT.slice(0, index + 1)));
  const table = document.getIn(AT.slice(0, depth), true) as ParsedNode | undefined;
  const start = table?.range[0] ?? text.length;
  // Under a key that has no value yet, or in a file of comments, our lines follow.
  const at = isMap(table) ? text.slice(0, start).lastIndexOf("\n") + 1 : text.indexOf("\n", start) + 1 || text.length;
  const keyLine = text.slice(text.slice(0, start).lastIndexOf("\n") + 1, start);
  const indent = isMap(table) ? start - at : depth && keyLine.search(/\S/) + 2;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = AT.slice(depth).map((key, index) => {
    const value = key === AT.at(-1) ? ` { run: '${RUN}' }` : "";
    return `${" ".repeat(indent + 2 * index)}${key}:${value}${MARK}${newline}`;
  });
  const after = text.slice(0, at).replace(/[^\n]$/, `$&${newline}`) + lines.join("") + text.slice(at);
  const [wanted, result] = [document.toJS() ?? {}, parseDocument(after)];
  if (result.errors.length === 0) addSetting(wanted, SETTING);
  if (result.errors.length > 0 || !isDeepStrictEqual(result.toJS(), wanted))
    throw cannotEdit(path, "it is laid out in a way that we cannot edit safely");
  return bom + after;
}

function cannotEdit(path: string, why: string): BusError {
  return new BusError(
    "host_config",
    `${oneLine(path)} was left as it is: ${why}. Give its pre-commit a command named agent-bus that runs: agent-bus guard --staged`,
  );
}
