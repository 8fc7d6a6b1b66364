// We run git outside the agents' sandboxes, so it must run no program that an agent could have written or named.

import { BusError } from "../../errors.ts";
import { oneLine, shorten } from "../../text.ts";
import { NULL_DEVICE } from "../platform.ts";
import { runGit } from "./run.ts";
import { type Environment, withoutGitVariables } from "./variables.ts";

type Setting = readonly [key: string, value: string];

const FIXED: readonly Setting[] = [
  ["core.hooksPath", NULL_DEVICE],
  ["core.alternateRefsCommand", ""],
  // A worktree is removed once a commit has its files, so the commit must survive a power cut.
  ["core.fsync", "committed"],
  ["core.fsyncMethod", "batch"],
  ["core.ignoreStat", "false"],
  // A worktree's path is longer than the user's, and Git for Windows stops at 260 characters without this.
  ["core.longpaths", "true"],
  ["core.splitIndex", "false"],
  ["core.safecrlf", "false"],
  ["diff.ignoreSubmodules", "dirty"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["log.showSignature", "false"],
  ["submodule.recurse", "false"],
];

/** The settings that name a program, each with what stands in for one that we do not trust. */
const PROGRAMS: readonly Setting[] = [
  ["filter\\..*\\.(clean|smudge|process)", ""],
  ["merge\\..*\\.driver", "git merge-file %A %O %B"],
  ["lfs\\.(extension\\..*\\.(clean|smudge)|customtransfer\\..*\\.path)", ""],
  ["core\\.sshcommand", "ssh"],
  ["core\\.askpass", ""],
  ["credential\\.(.*\\.)?helper", ""],
];
const PROGRAM_KEYS = `^(${PROGRAMS.map(([pattern]) => pattern).join("|")})$`;
/** Without these, a commit would contain a large file's content or a secret in the clear. */
const WELL_KNOWN_FILTER = /^"?(\/usr(\/local)?\/bin\/|\/opt\/homebrew\/bin\/)?git-(lfs|crypt)"?( [\w%-]+)+$/;
const RELATIVE_PATH = /(^|[\s"'])[\w.-]+\//;

export interface GitOptions {
  readonly input?: string | undefined;
  readonly env?: Environment | undefined;
  readonly settings?: readonly Setting[] | undefined;
  /** Exit codes besides 0 that are answers and not failures. */
  readonly allow?: readonly number[] | undefined;
}

/** Git in one repository, with no hook, no network, and only the filters and merge drivers that the user installed. */
export class Git {
  readonly top: string;
  private readonly gitDir: string | undefined;
  private readonly place: readonly string[];
  private overrides: readonly Setting[] | undefined;

  /** Give `gitDir` for a folder that an agent works in, since it can rewrite the `.git` file that points there. */
  constructor(top: string, gitDir?: string) {
    this.top = top;
    this.gitDir = gitDir;
    this.place = gitDir ? [`--git-dir=${gitDir}`, `--work-tree=${top}`] : [];
  }

  /** The same git folder, with other files as its working tree. */
  at(top: string): Git {
    return new Git(top, this.gitDir);
  }

  run(args: readonly string[], options: GitOptions = {}): { status: number; stdout: string } {
    this.overrides ??= this.findOverrides();
    return this.spawn(args, { ...options, settings: [...this.overrides, ...(options.settings ?? [])] });
  }

  text(args: readonly string[], options?: GitOptions): string {
    return this.run(args, options).stdout.replace(/\n$/, "");
  }

  /** For a command that was given `-z`. */
  list(args: readonly string[], options?: GitOptions): string[] {
    return this.run(args, options).stdout.split("\0").filter(Boolean);
  }

  /** For a command that answers yes with 0 and no with 1. */
  test(args: readonly string[]): boolean {
    return this.run(args, { allow: [1] }).status === 0;
  }

  /** The commit that a name stands for, if any. */
  commitOf(name: string): string | undefined {
    const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`];
    return this.text(args, { allow: [1] }) || undefined;
  }

  private findOverrides(): Setting[] {
    const fields = this.spawn(["config", "-z", "--show-scope", "--get-regexp", PROGRAM_KEYS], { allow: [1] });
    const [standIns, trusted] = [[] as Setting[], [] as Setting[]];
    for (const [, scope = "", key = "", command = ""] of fields.stdout.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)) {
      const isUsers = ["system", "global"].includes(scope) && !RELATIVE_PATH.test(command);
      if (isUsers || WELL_KNOWN_FILTER.test(command)) trusted.push([key, command]);
      else standIns.push([key, PROGRAMS.find(([pattern]) => new RegExp(`^${pattern}$`).test(key))?.[1] ?? ""]);
    }
    // The later one counts, and an empty credential helper drops all before it.
    return standIns.length > 0 ? [...standIns, ...trusted] : [];
  }

  private spawn(args: readonly string[], { input, env, settings = [], allow = [] }: GitOptions) {
    const inherited = withoutGitVariables(process.env);
    // By variable, since `-c` cannot spell a key that has a `=` in it.
    const first = Number(inherited.GIT_CONFIG_COUNT) || 0;
    const all = [...FIXED, ...settings];
    const variables = all.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]);
    const fullEnv = {
      ...inherited,
      ...Object.fromEntries(variables),
      GIT_CONFIG_COUNT: String(first + all.length),
      GIT_ALLOW_PROTOCOL: "none",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      ...env,
    };
    const { status, signal, stdout, stderr, error } = runGit(this.top, [...this.place, ...args], fullEnv, input);
    if (status !== null && (status === 0 || allow.includes(status))) return { status, stdout };
    if (signal && !error) throw new BusError("interrupted", `git ${args[0]} was stopped by ${signal}. Try again.`);
    const why = oneLine(shorten((stderr || error?.message || "").trim().replace(/\s*\n\s*/g, " "), 500));
    throw new BusError("exec_failed", `git ${args[0]} failed in ${this.top}: ${why}`);
  }
}
