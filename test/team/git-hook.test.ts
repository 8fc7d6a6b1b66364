import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, newBus, run, scratch } from "../support/bus.ts";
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
