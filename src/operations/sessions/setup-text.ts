import { relative } from "node:path";
import type { FileChange, HostOutcome } from "../../sessions/setup/configure.ts";
import { isWithin } from "../../system/paths.ts";
import { shellWord } from "../../system/shell.ts";
import { oneLine } from "../../text.ts";
import { HOST_IDS } from "../../vendors/table.ts";
import { table } from "../text/table.ts";
import { next, type View } from "../text/view.ts";
import { ANY_HOST, checkNames } from "./setup-apply.ts";
import type { SetUpProject } from "./setup-everywhere.ts";
import type { Move } from "./setup-move.ts";

export interface SetupReport {
  root: string;
  folder: string;
  created: boolean;
  files: FileChange[];
  hosts: HostOutcome[];
  on_path: boolean;
  other_hosts: { config: object; agents_md: string } | undefined;
  moved?: Move | undefined;
  /** After `--global`: the bus that the current folder keeps. */
  own_bus?: string | undefined;
  /** The folder was on the home bus, and now has its own. */
  leaves_home_bus?: boolean | undefined;
}

type Flags = { readonly hosts?: readonly string[] | undefined } & {
  readonly [flag in "global" | "move" | "remove" | "all" | "dry_run"]?: boolean | undefined;
};

export function* renderSetup(report: SetupReport, view: View, flags: Flags): Generator<string> {
  const { root, created, files, hosts, on_path, other_hosts } = report;
  const { hosts: typed = [], global, remove, dry_run } = flags;
  if (created)
    yield `${view.good("✓")} ${dry_run ? "Would make" : "Made"} ${global ? "the home bus" : "a bus"} in ${oneLine(root)}`;
  const shown = hosts.filter(({ files, notes, problem }) => !remove || problem || files.length + notes.length > 0);
  for (const outcome of shown) yield* renderHost(outcome, report.folder, view, flags);
  if (remove && shown.length === 0)
    yield `Nothing of agent-bus is set up${flags.all ? "" : global ? " at user level" : " here"}.`;
  else if (flags.all) yield dry_run ? "Nothing was changed." : "Your buses stay, with their mail.";
  if (remove || !other_hosts) return;
  if (!on_path && !global && files.length > 0)
    yield view.dim("\nagent-bus is not on PATH, so these files name its full path. Run setup again if it moves.");
  if (typed.length === 0 && hosts.length === 0) yield `No host was found among: ${HOST_IDS.join(", ")}.`;
  if (hosts.length === 0 || checkNames(typed).includes(ANY_HOST)) {
    yield `\nGive any other MCP host this, with a name for its agent:\n${JSON.stringify(other_hosts.config, null, 2)}`;
    yield `\nAnd put this in AGENTS.md:\n${other_hosts.agents_md}\n`;
  } else yield next(view, "\nFor any other MCP host", `setup ${global ? "--global " : ""}${ANY_HOST}`);
  yield* renderWhichBus(report, view, flags);
  const where = global ? "in any folder" : "here";
  yield dry_run
    ? "Nothing was changed."
    : next(view, `Start your agents ${where}, or restart them. To check`, "doctor");
}

function* renderWhichBus(
  { moved, own_bus, leaves_home_bus }: SetupReport,
  view: View,
  flags: Flags,
): Generator<string> {
  if (flags.global)
    yield "All projects that have no bus of their own share the home bus, and so can read each other's mail.";
  if (own_bus) yield next(view, `${oneLine(own_bus)} keeps its own bus. To move it`, "setup --global --move");
  if (leaves_home_bus)
    yield next(view, "With a bus of its own, this project is off the home bus. To go back", "setup --global --move");
  if (!moved) return;
  yield `${view.good("✓")} ${flags.dry_run ? "Would move" : "Moved"} ${oneLine(moved.from)} to the home bus`;
  for (const { from, to } of moved.names)
    if (from !== to) yield view.warn(`! ${from} is now ${to}, since the home bus has that name already.`);
  yield next(
    view,
    "Its groups, boards, holds and old mail stay behind. To read them",
    `log --root ${oneLine(shellWord(moved.from))}`,
  );
}

function* renderHost(
  { title, files, notes, problem }: HostOutcome,
  folder: string,
  view: View,
  flags: Flags,
): Generator<string> {
  if (problem) return yield `${view.bad("✗")} ${view.bold(title)}: ${problem}`;
  yield `${view.good("✓")} ${view.bold(title)}${files.length === 0 && !flags.remove ? " is set up already" : ""}`;
  for (const { path, change, excluded } of files) {
    const shown = oneLine(isWithin(path, folder) ? relative(folder, path) : path);
    yield `    ${flags.dry_run ? "would be " : ""}${change} ${shown}${excluded ? view.dim(" (kept out of git)") : ""}`;
  }
  for (const note of notes) yield view.dim(`    ${note}`);
}

export function* renderList(projects: readonly SetUpProject[], view: View): Generator<string> {
  if (projects.length === 0) return yield next(view, "Nothing is set up. For all your projects", "setup --global");
  yield table(
    projects.map(({ folder, global, hosts, wakes }) => [
      view.bold(global ? "Every folder (the home bus)" : oneLine(folder)),
      hosts.join(", "),
      wakes.length > 0 ? `wakes ${oneLine(wakes.join(", "))}` : "",
    ]),
  );
  yield next(view, "To take it all out", "setup --remove --all");
}
