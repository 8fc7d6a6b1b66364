// How the files in a worktree differ from a commit. We compare content, in an index of our own, since an agent
// can make `git status` say anything: with an ignore rule, a flag in its index, or a repository inside the worktree.
import { lstatSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { removeTree } from "../../disk/disk.ts";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT, exists } from "../../system/files.ts";
import { pathList } from "../../system/git/commits.ts";
import { Git, type GitOptions } from "../../system/git/git.ts";
import { asSystemCompares } from "../../system/paths.ts";
import { cacheTest } from "./caches.ts";
import { fingerprint, foldersOf, listFiles } from "./files.ts";
import { gitIn, type Submodule, type WorktreeRecord } from "./record.ts";

const MAX_FILE_BYTES = 10 * 1024 * 1024;

/** A file, or a folder with a `/` at its end, that no commit of ours takes. */
export interface LeftOut {
  readonly path: string;
  readonly why: "copied or prepared" | "ignored" | "nested repository" | "over 10 MiB" | "in a submodule";
  /** False for a cache, and for what we put there and nobody has changed since. */
  readonly isWork: boolean;
}

export interface Inspection {
  /** The files that were added, changed or removed, and that a commit would take. */
  readonly changed: string[];
  readonly leftOut: LeftOut[];
  /** The files for which `isStray` holds, which `leftOut` may name by their folder. */
  readonly strays: string[];
}

/** Someone's work that git was never meant to track, such as a log or an edited `.env`. */
export function isStray({ why, isWork }: LeftOut): boolean {
  return isWork && (why === "ignored" || why === "copied or prepared");
}

/** Writes nothing to the worktree or the repository. */
export function inspect(record: WorktreeRecord, commit: string): Inspection {
  return withIndexOf(gitIn(record.worktree), commit, (index) => compare(index, record, ""));
}

/** As `inspect`, and stores the files in git as a tree. */
export function snapshot(record: WorktreeRecord, commit: string): Inspection & { tree: string } {
  return withIndexOf(gitIn(record.worktree), commit, (index) => {
    const { git, options } = index;
    const found = compare(index, record, "");
    // Removals go first, since a file may have become a folder or a folder a symlink.
    const update = (flags: string[], paths: string[]): unknown =>
      paths.length > 0 && git.run(["update-index", ...flags, "-z", "--stdin"], { ...options, input: pathList(paths) });
    const kept = new Set([
      ...index.files,
      ...record.submodules.map(({ path }) => path).filter((path) => exists(join(git.top, path, ".git"))),
    ]);
    update(
      ["--force-remove"],
      found.changed.filter((path) => !kept.has(path)),
    );
    update(
      ["--add", "--replace"],
      found.changed.filter((path) => kept.has(path)),
    );
    return { ...found, tree: git.text(["write-tree"], options) };
  });
}

interface Index {
  readonly git: Git;
  readonly options: GitOptions;
  readonly scratch: string;
  /** The commit's entries by path. */
  readonly entries: ReadonlyMap<string, { isSubmodule: boolean; id: string }>;
  /** What is on disk, outside submodules. */
  readonly files: readonly string[];
}

function withIndexOf<T>(git: Git, commit: string, use: (index: Index) => T): T {
  const scratch = mkdtempSync(join(process.getBuiltinModule("node:os").tmpdir(), "agent-bus-"));
  try {
    const options: GitOptions = {
      env: { GIT_INDEX_FILE: join(scratch, "index") },
      settings: [["core.sparseCheckout", "false"]],
    };
    git.run(["read-tree", commit], options);
    const entries = new Map(
      git.list(["ls-files", "-z", "--stage"], options).map((entry) => {
        const facts = { isSubmodule: entry.startsWith("160000"), id: entry.split(" ")[1] ?? "" };
        return [entry.slice(entry.indexOf("\t") + 1), facts];
      }),
    );
    const submodules = new Set([...entries].flatMap(([path, { isSubmodule }]) => (isSubmodule ? [path] : [])));
    return use({ git, options, scratch, entries, files: listFiles(git.top, submodules) });
  } finally {
    removeTree(scratch);
  }
}

/** `prefix` is the place of a submodule in the worktree. The paths in the result are relative to it. */
function compare(index: Index, record: WorktreeRecord, prefix: string): Inspection {
  const { git, entries, files } = index;
  const added = files.filter((path) => !entries.has(path));
  const repositories = new Set(added.flatMap((path) => /^(.*?\/)?\.git(\/|$)/i.exec(path)?.[0] ?? []));
  const trackedFolders = new Set([...entries.keys()].flatMap(foldersOf));
  const nested = new Set(
    [...repositories].map((dotGit) => {
      const folder = foldersOf(dotGit.replace(/\/$/, "")).at(-1);
      return folder && !trackedFolders.has(folder) ? folder : dotGit;
    }),
  );
  const wasSupplied = (path: string): boolean => Object.hasOwn(record.supplied, prefix + path);
  const ignored = ignoredAmong(
    index,
    added.filter((path) => !wasSupplied(path)),
  );
  const isCache = cacheTest(git.top, added);
  const whyLeftOut = (path: string): LeftOut | undefined => {
    if (wasSupplied(path)) {
      const isChanged = record.supplied[prefix + path] !== fingerprint(git.top, path);
      if (!isChanged || !entries.has(path))
        return { path, why: "copied or prepared", isWork: isChanged && !isCache(path) };
    }
    const repository = !entries.has(path) && [...foldersOf(path), path].find((part) => nested.has(part));
    if (repository) return { path: repository, why: "nested repository", isWork: true };
    if (ignored.has(path)) return { path, why: "ignored", isWork: !isCache(path) };
    const size = ignoreCodes(ABSENT, () => lstatSync(join(git.top, path)).size) ?? 0;
    return size > MAX_FILE_BYTES ? { path, why: "over 10 MiB", isWork: true } : undefined;
  };
  const found: Inspection = { changed: [], leftOut: [], strays: [] };
  for (const path of [...modifiedFiles(index), ...respelledFiles(index, added), ...added]) {
    const leftOut = whyLeftOut(path);
    if (leftOut) found.leftOut.push(leftOut);
    else found.changed.push(path);
  }
  for (const [path, { isSubmodule, id }] of entries) if (isSubmodule) compareSubmodule(record, prefix, path, id, found);
  const used = new Set([...trackedFolders, ...found.changed.flatMap(foldersOf)]);
  const strays = found.leftOut.filter(isStray).map(({ path }) => path);
  return { changed: [...new Set(found.changed)].sort(), leftOut: byFolder(found.leftOut, used), strays };
}

function modifiedFiles({ git, options, files }: Index): string[] {
  git.run(["update-index", "-q", "--ignore-submodules", "--refresh"], { ...options, allow: [1] });
  const modified = git.list(["diff-files", "-z", "--name-only", "--ignore-submodules=all"], options);
  const present = new Set(files);
  if (modified.every((path) => present.has(path))) return modified;
  // What a sparse checkout leaves away was not deleted.
  const skipped = new Set(git.list(["ls-files", "-z", "-t"]).flatMap((line) => (line[0] === "S" ? line.slice(2) : [])));
  return modified.filter((path) => present.has(path) || !skipped.has(path));
}

/** Where the disk ignores case, git still finds `Foo` after it became `foo`, and a commit would have both. */
function respelledFiles({ entries, files }: Index, added: readonly string[]): string[] {
  const [present, spellings] = [new Set(files), new Set(added.map(asSystemCompares))];
  return [...entries.keys()].filter((path) => !present.has(path) && spellings.has(asSystemCompares(path)));
}

/** By the worktree's rules or by the commit's, so that deleting a rule lets no secret in. */
function ignoredAmong({ git, entries, scratch }: Index, paths: readonly string[]): Set<string> {
  if (paths.length === 0) return new Set();
  const rules = join(scratch, "rules");
  mkdirSync(rules);
  for (const [path, { id }] of entries) {
    if (basename(path) !== ".gitignore") continue;
    mkdirSync(join(rules, dirname(path)), { recursive: true });
    writeFileSync(join(rules, path), git.run(["cat-file", "blob", id]).stdout);
  }
  const options = { input: pathList(paths.map((path) => `./${path}`)), allow: [1] };
  const matches = [git, git.at(rules)].flatMap((each) =>
    each.list(["check-ignore", "--no-index", "-z", "--stdin"], options),
  );
  return new Set(matches.map((path) => path.slice(2)));
}

function compareSubmodule(record: WorktreeRecord, prefix: string, path: string, id: string, found: Inspection): void {
  const folder = join(record.worktree.path, prefix, path);
  const known = record.submodules.find((each) => each.path === prefix + path);
  const leaveOut = (inner: string): unknown =>
    found.leftOut.push({ path: `${path}/${inner}`, why: "in a submodule", isWork: true });
  if (!ignoreCodes(ABSENT, () => lstatSync(folder).isDirectory())) {
    if (known) found.changed.push(path);
    return;
  }
  if (!known || !exists(known.gitDir)) {
    for (const file of listFiles(folder)) leaveOut(file);
    return;
  }
  const git = new Git(folder, known.gitDir);
  const head = git.commitOf("HEAD") ?? known.commit;
  const inner = withIndexOf(git, head, (index) => compare(index, record, `${known.path}/`));
  for (const file of inner.changed) leaveOut(file);
  found.leftOut.push(...inner.leftOut.map((each) => ({ ...each, path: `${path}/${each.path}` })));
  // A commit that only this copy of the submodule has would be of no use to anyone who checks ours out.
  if (hasOwnCommits(known)) leaveOut("");
  else if (head !== known.commit && head !== id) found.changed.push(path);
}

export function hasOwnCommits({ gitDir, tips }: Submodule): boolean {
  if (!exists(gitDir)) return false;
  const args = ["rev-list", "-1", "--stdin", "--all", "--reflog", "--not", "--remotes"];
  return new Git(gitDir, gitDir).text(args, { input: tips.map((tip) => `^${tip}\n`).join("") }) !== "";
}

/** Names a whole folder in place of its files, where no commit has anything in it. */
function byFolder(files: readonly LeftOut[], used: ReadonlySet<string>): LeftOut[] {
  const named = new Map<string, LeftOut>();
  for (const file of files) {
    const isBulk = file.why === "ignored" || file.why === "copied or prepared";
    const path = (isBulk && foldersOf(file.path).find((folder) => !used.has(folder))) || file.path;
    if (file.isWork || !named.has(path)) named.set(path, { ...file, path });
  }
  return [...named.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}
