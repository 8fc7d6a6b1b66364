import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { COMMAND, environment, newBus, run, scratch } from "../support/bus.ts";
import { commitAll, git, tryGit } from "../support/git.ts";
import { pathWithProgram } from "../support/shell.ts";

/** web holds `api/shared.txt`. */
function project() {
  const bus = newBus("web", "api");
  commitAll(bus.root);
  bus.web("hold", "../api/shared.txt", "--why", "renaming it");
  let count = 0;
  const commit = (cwd, file, top = bus.root) => {
    mkdirSync(join(top, "api"), { recursive: true });
    writeFileSync(join(top, "api", file), String(++count));
    git(top, "reset", "-q");
    git(top, "add", `api/${file}`);
    return tryGit(cwd, ["commit", "-qm", "Change"]);
  };
  return { ...bus, commit, hook: join(bus.root, ".git/hooks/pre-commit") };
}

test("a commit of a file that another holds is stopped, in any worktree, and its holder's is not", () => {
  const { root, top, web, api, commit, hook } = project();
  expect(top("setup", "git", "--dry-run").files).toMatchObject([{ change: "created" }]);
  expect(existsSync(hook)).toBe(false);
  top("setup", "git");
  expect(top("setup", "git").files).toEqual([]);
  expect(commit(api.cwd, "shared.txt").stderr).toContain("held by web");
  const worktree = join(scratch(), "other");
  git(root, "worktree", "add", "-q", worktree);
  expect(commit(worktree, "shared.txt", worktree).stderr).toContain("held by web");
  expect([commit(api.cwd, "own.txt").status, commit(web.cwd, "shared.txt").status]).toEqual([0, 0]);
  top("setup", "--remove");
  expect(existsSync(hook)).toBe(false);
});

for (const [kind, script, mode, runs] of [
  ["a shell script that ends with exit", "#!/bin/sh\nset -eu\necho theirs >&2\nexit 0\n", 0o755, true],
  ["one in another language", '#!/usr/bin/awk -f\nBEGIN { print "theirs" }\n', 0o755, true],
  ["one that is switched off", "#!/bin/sh\necho theirs\n", 0o644, false],
])
  test(`an existing hook works as before and comes back unchanged: ${kind}`, () => {
    const { top, api, commit, hook } = project();
    writeFileSync(hook, script, { mode });
    top("setup", "git");
    top("setup", "git");
    expect(commit(api.cwd, "shared.txt").status).toBe(1);
    const { status, stderr } = commit(api.cwd, "own.txt");
    expect([status, stderr.includes("theirs")]).toEqual([0, runs]);
    top("setup", "git", "--remove");
    expect(readFileSync(hook, "utf8")).toBe(script);
  });

test("a hook that is a symlink to a tracked file leaves that file alone", () => {
  const { root, top, api, commit, hook } = project();
  writeFileSync(join(root, "check.sh"), "#!/bin/sh\nexit 7\n", { mode: 0o755 });
  symlinkSync("../../check.sh", hook);
  top("setup", "git");
  expect(readFileSync(join(root, "check.sh"), "utf8")).toBe("#!/bin/sh\nexit 7\n");
  expect(commit(api.cwd, "own.txt").status).toBe(1);
  top("setup", "git", "--remove");
  expect(readlinkSync(hook)).toBe("../../check.sh");
});

test("core.hooksPath is followed within the repository, and left alone outside it", () => {
  const { root, top, api, commit } = project();
  git(root, "config", "core.hooksPath", ".githooks");
  top("setup", "git");
  expect(commit(api.cwd, "shared.txt").stderr).toContain("held by web");
  git(root, "config", "core.hooksPath", scratch());
  expect(top.fails("setup", "git").message).toContain("guard --staged");
});

test("a path through a symlink and back out of it is the file that the system means", () => {
  const { root, web, api } = project();
  mkdirSync(join(root, "api/deep"));
  symlinkSync("../api/deep", join(web.cwd, "link"));
  expect(api.run("guard", "../web/link/../shared.txt").stdout).toContain("api/shared.txt is held by web");
});

test("the guard works with the short PATH of a git GUI, and a tracked hook names no path of this machine", () => {
  const root = scratch();
  commitAll(root);
  git(root, "config", "core.hooksPath", ".githooks");
  const app = join(root, "my app");
  mkdirSync(app);
  const inApp = (...args) => run(app, args, { env: { PATH: pathWithProgram() } });
  inApp("init");
  inApp("join", "web");
  inApp("setup", "git");
  inApp("hold", "a.txt");
  const text = readFileSync(join(root, ".githooks/pre-commit"), "utf8");
  for (const path of [root, COMMAND[0]]) expect(text).not.toContain(path);
  writeFileSync(join(app, "a.txt"), "");
  git(app, "add", "a.txt");
  const commit = (PATH) => tryGit(root, ["commit", "-qm", "Change"], { PATH });
  expect(commit("/usr/bin:/bin").stderr).toContain("held by web");

  // A teammate's clone has the tracked hook alone.
  rmSync(join(root, ".git/agent-bus-launcher"));
  expect(commit(pathWithProgram()).stderr).toContain("held by web");
  expect(commit("/usr/bin:/bin").status).toBe(0);
});

test("doctor says when a hook manager has replaced the hook, and setup puts the guard back", () => {
  const { top, api, commit, hook } = project();
  top("setup", "git");
  expect(top.run("doctor").status).toBe(0);
  writeFileSync(hook, "#!/bin/sh\necho managed\n");
  expect(top.run("doctor")).toMatchObject({ status: 1, stdout: expect.stringContaining("has lost the guard") });
  top("setup", "git");
  expect([top.run("doctor").status, commit(api.cwd, "shared.txt").status]).toEqual([0, 1]);
});

test("a setup that was killed after it renamed the user's hook is finished by the next", () => {
  const { top, api, commit, hook } = project();
  writeFileSync(hook, '#!/usr/bin/awk -f\nBEGIN { print "theirs" }\n', { mode: 0o755 });
  renameSync(hook, `${hook}.before-agent-bus`);
  top("setup", "git");
  expect(commit(api.cwd, "own.txt").stderr).toContain("theirs");
});

const LEFTHOOK = Bun.which("lefthook");
const MAIN_CONFIG = "pre-commit:\n  commands:\n    theirs:\n      run: echo theirs\n";

test.if(!!LEFTHOOK).each([
  ["lefthook-local.yml", undefined],
  ["lefthook-local.yml", "pre-commit:\n  jobs:\n    - run: echo mine\n"],
  ["lefthook-local.toml", "colors = false\n"],
])("the guard outlives lefthook install, and --remove takes it out of %s that was %j", (name, before) => {
  const { root, top, web, api, commit, hook } = project();
  const local = join(root, name);
  const lefthook = (cwd, verb) => expect(spawnSync(LEFTHOOK, [verb], { cwd, env: environment() }).status).toBe(0);
  writeFileSync(join(root, "lefthook.yml"), MAIN_CONFIG);
  commitAll(root);
  if (before) writeFileSync(local, before);
  top("setup", "git");
  expect(top("setup", "git").files).toEqual([]);
  lefthook(root, "install");
  expect(readFileSync(hook, "utf8")).not.toContain("agent-bus setup");
  expect(top.run("doctor").status).toBe(0);
  expect(git(root, "status", "--porcelain").includes(name)).toBe(!!before);
  expect(commit(api.cwd, "shared.txt")).toMatchObject({ status: 1, stderr: expect.stringContaining("held by web") });
  expect(commit(web.cwd, "shared.txt")).toMatchObject({ status: 0, stderr: expect.stringContaining("theirs") });
  git(root, "rm", "-q", "api/shared.txt");
  expect(tryGit(api.cwd, ["commit", "-qm", "Delete"]).stderr).toContain("held by web");

  const worktree = join(scratch(), "my tree");
  git(root, "worktree", "add", "-q", "--detach", worktree);
  expect(run(worktree, ["setup", "git"]).status).toBe(0);
  lefthook(worktree, "install");
  expect(commit(worktree, "shared.txt", worktree).stderr).toContain("held by web");

  top("setup", "git", "--remove");
  expect(existsSync(local) ? readFileSync(local, "utf8") : undefined).toBe(before);
  expect(existsSync(join(worktree, "lefthook-local.yml"))).toBe(false);
  expect(commit(api.cwd, "shared.txt").status).toBe(0);
  lefthook(root, "uninstall");
  expect(existsSync(hook)).toBe(false);
});

test.each([
  "# only a comment\n",
  "\uFEFFcolors: false\r\n",
  "---\npre-push:\n    parallel: true # mine\n",
  "pre-commit:\n    parallel: true\n",
  "pre-commit:\ncolors: false\n",
  "pre-commit:\n  commands:\n    # slow\n    lint:\n      skip: true\n",
])("lefthook's local config gets the guard, and comes back byte for byte: %j", (text) => {
  const { root, top } = project();
  const local = join(root, "lefthook-local.yml");
  writeFileSync(local, text);
  top("setup", "git");
  expect(parse(readFileSync(local, "utf8"))["pre-commit"].commands["agent-bus"].run).toContain("agent-bus-guard");
  top("setup", "git", "--remove");
  expect(readFileSync(local, "utf8")).toBe(text);
});

test("a command that the user put beside the guard stays, and a config that cannot be edited is left alone", () => {
  const { root, top, api, commit } = project();
  const local = join(root, "lefthook-local.yml");
  writeFileSync(join(root, "lefthook.yml"), MAIN_CONFIG);
  top("setup", "git");
  writeFileSync(local, "    mine:\n      run: ls\n", { flag: "a" });
  top("setup", "git", "--remove");
  expect(parse(readFileSync(local, "utf8"))).toEqual({ "pre-commit": { commands: { mine: { run: "ls" } } } });
  for (const text of ["pre-commit: { parallel: true }\n", "a: [\n", "pre-commit: 3\n"]) {
    writeFileSync(local, text);
    expect(top.run("setup", "git").stdout).toContain("was left as it is");
    expect(readFileSync(local, "utf8")).toBe(text);
  }
  expect(commit(api.cwd, "shared.txt").stderr).toContain("held by web");
});
