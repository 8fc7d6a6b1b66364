import { spawnSync } from "node:child_process";
import { environment } from "./bus.ts";

export const HAS_GIT = Bun.which("git") !== null;

/** Runs git with no configuration but a made-up committer, and gives its outcome. */
export function tryGit(cwd, args, env = {}) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"];
  return spawnSync(Bun.which("git"), [...identity, ...args], {
    cwd,
    env: environment({ GIT_CONFIG_NOSYSTEM: "1", ...env }),
    encoding: "utf8",
  });
}

export function git(cwd, ...args) {
  const { status, stdout, stderr } = tryGit(cwd, args);
  if (status !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
  return stdout;
}

/** Makes `folder` a repository with everything in it committed. */
export function commitAll(folder) {
  git(folder, "init", "-q");
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", "First", "--allow-empty");
}
