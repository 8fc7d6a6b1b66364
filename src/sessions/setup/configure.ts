import { join } from "node:path";
import { BUS_FOLDER } from "../../bus/layout.ts";
import { bestEffort, explain, resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { oneLine } from "../../text.ts";
import { type Host, type Plan, SERVER, type Setting } from "../host.ts";
import {
  applyEdit,
  checkWritable,
  type Edit,
  isPresent,
  planEdit,
  readHostConfig,
  readHostFile,
  removeStagedCopies,
  undoNoteAfter,
} from "./config-file.ts";
import { hasExcludeLine, hideFromGit, showToGit, statusInGit } from "./git.ts";
import { hasOnlyHooks, withoutHooks } from "./one-set-of-hooks.ts";
import { valueAt } from "./settings.ts";
import { type Placed, placeFiles } from "./targets.ts";
import { saveUndoNote, type UndoNote, undoNoteFor } from "./undo-notes.ts";

export interface FileChange {
  path: string;
  host: string;
  change: "created" | "updated" | "removed";
  /** It names a path of this machine, or is local by the host's convention, and is kept out of git. */
  excluded?: true;
}

export interface HostOutcome {
  host: string;
  title: string;
  files: FileChange[];
  notes: string[];
  /** Why none of its files was changed. */
  problem?: string;
}

export interface ConfigureOptions {
  readonly remove: boolean;
  readonly dryRun: boolean;
  /** The user named these hosts. */
  readonly byName?: boolean;
  /** The hosts whose user-level hooks serve this project too. */
  readonly withUsersHooks?: readonly Host[];
  /** The user did not ask for this project, so no file that git tracks is changed. */
  readonly keepsTracked?: boolean;
}

/** Configures each host in full or not at all. One host's bad file does not stop the others. */
export function configure(
  hosts: readonly Host[],
  all: readonly Host[],
  plan: Plan,
  options: ConfigureOptions,
): HostOutcome[] {
  const staying = options.remove ? all.filter((host) => !hosts.includes(host) && isConfigured(host, plan)) : [];
  const stillNeeded = new Set(staying.flatMap((host) => host.files(plan).map(({ paths }) => paths[0])));
  return hosts.map((host) => {
    const outcome: HostOutcome = { host: host.id, title: host.title, files: [], notes: [] };
    try {
      const needsNoHooks = !options.remove && options.withUsersHooks?.includes(host);
      const placed = placeFiles(host.files, plan, options.remove)
        .filter(({ path }) => !stillNeeded.has(path) && !(options.keepsTracked && statusInGit(path) === "tracked"))
        .map((target) => (needsNoHooks ? withoutHooks(target) : target));
      if (options.remove && isOnAnotherBus(placed, plan)) return outcome;
      const steps = placed.map((target) => planStep(target, plan, options));
      for (const { edit } of steps) if (edit) checkWritable(edit);
      const notes = steps.flatMap(({ note }) => note ?? []);
      outcome.notes = options.remove
        ? notes.slice(-1)
        : [(plan.isGlobal && host.globalAdvice) || host.advice, ...placed.flatMap(shadowed), ...notes];
      // A later file may refer to an earlier one, which must then be there: so they are removed in reverse.
      for (const { target, edit, undo } of options.remove ? steps.toReversed() : steps) {
        const removes = options.remove || target.isUnwanted;
        const excluded = target.excluded && !removes;
        if (!options.dryRun) {
          bestEffort(() => removeStagedCopies(target.path));
          (removes ? takeOut : putIn)({ target, edit, undo });
        }
        if (edit)
          outcome.files.push({ path: edit.path, host: host.id, change: changeOf(edit), ...(excluded && { excluded }) });
      }
    } catch (error) {
      outcome.problem = explain(error).message;
    }
    return outcome;
  });
}

interface Step {
  readonly target: Placed;
  readonly edit: Edit | undefined;
  /** The file's undo note afterwards. */
  readonly undo: UndoNote;
  readonly note?: string | undefined;
}

/** The note goes first, so that a setup which is killed can still be undone to the byte. */
function putIn({ target, edit, undo }: Step): void {
  bestEffort(() => saveUndoNote(target.path, undo));
  if (target.excluded) hideFromGit(target.path);
  // A host keeps logins in its user-level files.
  if (edit) applyEdit(edit, target.standsIn ? 0o600 : undefined);
}

function takeOut({ target: { path, usersPath }, edit, undo }: Step): void {
  if (edit && usersPath && !undoNoteFor(path).wasExcluded) showToGit(path);
  if (edit) applyEdit(edit);
  bestEffort(() => saveUndoNote(path, undo));
}

function planStep(target: Placed, plan: Plan, options: ConfigureOptions): Step {
  return options.remove || target.isUnwanted ? planRemoval(target, plan, options) : planAddition(target, plan);
}

function planAddition(target: Placed, { folder, isGlobal }: Plan): Step {
  const { path, everywhere, standsIn } = target;
  const earlier = undoNoteFor(path);
  const edit = planEdit(target, false);
  const folders = everywhere ? [...new Set([...earlier.folders, folder])].sort() : earlier.folders;
  const wasExcluded = edit && !isPresent(target) ? hasExcludeLine(path) : earlier.wasExcluded;
  const undo = { ...earlier, ...(edit && undoNoteAfter(target, edit, earlier)), folders, wasExcluded };
  const note = `${oneLine(path)} applies in all your projects. With agent-bus on PATH, this project's own file would do.`;
  return { target, edit, undo, note: everywhere && standsIn && !isGlobal ? note : undefined };
}

function planRemoval(target: Placed, { folder, root }: Plan, { byName }: ConfigureOptions): Step {
  const { path, everywhere, standsIn } = target;
  const earlier = undoNoteFor(path);
  const others = everywhere ? earlier.folders.filter((other) => other !== folder && exists(other)) : [];
  // A host that has no other files is taken from every project by naming it.
  if (others.length === 0 || (byName && !standsIn)) {
    const edit = planEdit(target, true, earlier);
    // Claude Code's own file has an entry for each project, and the note serves whichever goes last.
    const isLast = !(edit?.after ?? (edit ? "" : readHostFile(path)))?.includes(SERVER);
    return { target, edit, undo: isLast ? {} : { ...earlier, folders: everywhere ? [] : earlier.folders } };
  }
  const opensThisBus = (setting: Setting): boolean =>
    "items" in setting && setting.items.includes(join(root, BUS_FOLDER)) && !others.some((at) => isWithin(at, root));
  const edit = "text" in target ? undefined : planEdit({ path, settings: target.settings.filter(opensThisBus) }, true);
  const note = `agent-bus stays in ${oneLine(path)}, since it is also set up in ${oneLine(others.join(", "))}.`;
  return { target, edit, undo: { ...earlier, folders: others }, note };
}

export function changeOf({ before, after }: Edit): FileChange["change"] {
  return after === undefined ? "removed" : before === undefined ? "created" : "updated";
}

/** Whether a file that no other host shares contains anything of ours. */
export function isConfigured(host: Host, plan: Plan): boolean {
  const found = resultOrError(() => {
    const placed = placeFiles(host.files, plan, true);
    const telling = [placed.at(-1), placed.findLast((target) => !hasOnlyHooks(target))];
    return (
      !isOnAnotherBus(placed, plan) && telling.some((target) => target && isPresent(target) && isWantedBy(target, plan))
    );
  });
  return found === true;
}

/** A file that serves many projects may be there for the others alone. */
function isWantedBy({ path, everywhere }: Placed, { folder }: Plan): boolean {
  const { folders } = undoNoteFor(path);
  return !everywhere || folders.length === 0 || folders.includes(folder);
}

/** The arguments of the MCP server, as the host's config has them now. */
export function configuredServer(placed: readonly Placed[]): string[] | undefined {
  for (const target of placed) {
    const server = "settings" in target ? target.settings.find((setting) => "fields" in setting) : undefined;
    const { command, args = [] } = ((server && valueAt(readHostConfig(target.path), server.at)) || {}) as Record<
      string,
      unknown
    >;
    if (command) return [command, args].flat().map(String);
  }
  return undefined;
}

/** A host with no project files is told its bus, and setup in another project may have told it since. */
function isOnAnotherBus(placed: readonly Placed[], { root }: Plan): boolean {
  const words = placed.some(({ usersPath, standsIn }) => usersPath || standsIn) ? [] : (configuredServer(placed) ?? []);
  return words.includes("--root") && !words.includes(root);
}

function shadowed(target: Placed): string[] {
  const { path, usersPath } = target;
  if (!usersPath || usersPath === path || "text" in target) return [];
  return target.settings.flatMap((setting) => {
    const theirs = "replacesUsers" in setting && resultOrError(() => valueAt(readHostConfig(usersPath), setting.at));
    return Array.isArray(theirs) && theirs.length > 0
      ? `Here, "${setting.at.join(".")}" in ${oneLine(path)} takes the place of the list in ${oneLine(usersPath)}. Copy over what you need of that.`
      : [];
  });
}
