import { resultOrError } from "../../errors.ts";
import { oneLine, plural } from "../../text.ts";
import type { Changes, Run, Worktree } from "../run.ts";
import type { Store } from "../store.ts";
import { type Inspection, inspect, type LeftOut } from "./inspect.ts";
import { gitIn, readRecord } from "./record.ts";

const MAX_FILES_NAMED = 200;

/** Ignored files are mostly what a build leaves, so they are named apart. */
const isChange = ({ why, isWork }: LeftOut): boolean => isWork && why !== "ignored";

function filesOf({ changed, leftOut }: Inspection): string[] {
  return [...changed, ...leftOut.filter(isChange).map(({ path }) => path)].sort();
}

/** What the run has changed in its worktree, committed or not. Undefined when it has none, or git cannot say. */
export function changesOf(store: Store, { worktree }: Run): Changes | undefined {
  if (!worktree) return undefined;
  const changes = resultOrError((): Changes => {
    const record = readRecord(store, worktree);
    const sinceBase = inspect(record, worktree.base);
    const head = gitIn(worktree).commitOf("HEAD") ?? worktree.base;
    const files = filesOf(sinceBase);
    const ignored = sinceBase.leftOut.flatMap(({ why, path }) => (why === "ignored" ? path : []));
    return {
      changedFiles: files.slice(0, MAX_FILES_NAMED),
      changedCount: files.length,
      uncommitted: filesOf(head === worktree.base ? sinceBase : inspect(record, head)).length > 0,
      ignoredFiles: ignored.length > 0 ? ignored.slice(0, MAX_FILES_NAMED) : undefined,
    };
  });
  return changes instanceof Error ? undefined : changes;
}

/** `a, b and 3 more`. */
export function nameSome(paths: readonly string[], most = 10): string {
  const more = paths.length > most ? ` and ${paths.length - most} more` : "";
  return paths.slice(0, most).map(oneLine).join(", ") + more;
}

export function nameLeftOut(leftOut: readonly Pick<LeftOut, "path" | "why">[]): string {
  return nameSome(leftOut.map(({ path, why }) => `${path} (${why})`));
}

type Report = Pick<Worktree, "path" | "branch" | "unfilled" | "closed"> & Partial<Changes>;

export function describeWorktree(report: Report): string {
  const { path, branch, changedFiles = [], changedCount, uncommitted, ignoredFiles, unfilled, closed } = report;
  if (closed) return `Its worktree was ${closed}.`;
  const more = (changedCount ?? 0) - changedFiles.length;
  const summary = changedCount
    ? `: ${plural(changedCount, "file")} changed, ${uncommitted ? "not all committed" : "all committed"}`
    : changedCount === 0 && (ignoredFiles ? ": only ignored files were written" : ": no file changed");
  const details = [
    ...changedFiles.map(oneLine),
    more > 0 && `and ${more} more`,
    ignoredFiles && `Ignored by git: ${nameSome(ignoredFiles)}`,
    unfilled && `Submodules that could not be filled: ${nameSome(unfilled)}`,
  ];
  return [`Branch ${branch} in ${oneLine(path)}${summary || ""}.`, ...details.filter(Boolean)].join("\n  ");
}
