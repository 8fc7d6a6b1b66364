// What real repositories, and the people and agents in them, do to a `work`.
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GIT } from "../runs/repository.ts";
import { environment } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { gate } from "../team/support.ts";
import { project } from "./project.ts";

const landedFiles = (p) => git(p.root, "diff", "--name-only", "main", "agent-bus/work").split("\n").filter(Boolean);

test("it starts from a detached HEAD, says that uncommitted changes are left out, and says when a task changed nothing", () => {
  const p = project();
  p.plan({ a: "touch a", idle: "true" });
  git(p.root, "checkout", "-q", "--detach");
  writeFileSync(join(p.root, "a.txt"), "unsaved\n");
  const { status, stdout } = p.workAsText();
  expect([status, p.commits()]).toEqual([0, ["Do a"]]);
  expect(stdout).toContain("uncommitted changes are not in");
  expect(stdout).toContain("Do idle (no file changed)");
});

test("a repository with no commit, and a git that cannot merge, are refused before any agent runs", async () => {
  const p = project({ inGit: false });
  p.plan({ a: "true" });
  git(p.root, "init", "-q");
  expect(p.work().error.message).toContain("no commit");
  git(p.root, "commit", "-qm", "First", "--allow-empty");
  mkdirSync(p.out("bin"));
  const old = `#!/bin/sh\ncase "$*" in *--write-tree*) exit 129;; esac; exec ${Bun.which("git")} "$@"`;
  writeFileSync(p.out("bin/git"), old, { mode: 0o755 });
  const { error } = await p.startWork([], { PATH: `${p.out("bin")}:${environment().PATH}` }).done;
  expect([error?.message, p.turns()]).toEqual([expect.stringContaining("git 2.38"), []]);
});

test.each([
  ["commits", `touch b; git add b; ${GIT} commit -qm mine`],
  ["makes a branch from an older commit", "git checkout -qb fix main; touch b"],
  ["resets to an older commit", "git reset -q --hard main; touch b"],
  ["amends the task before it", `touch b; git add b; ${GIT} commit -q --amend -m mine`],
])("an agent that %s lands its own changes, and undoes no earlier task", (_, does) => {
  const p = project();
  p.plan({ a: "echo a > a", b: { does, after: ["a"] } });
  expect([p.work().status, p.commits(), landedFiles(p)]).toEqual([0, ["Do a", "Do b"], ["a", "b"]]);
  expect(p.worktrees()).toEqual([]);
});

test("an agent that commits on the work branch itself does not get past the check", () => {
  const p = project();
  const does = `git checkout -q agent-bus/work; touch $T; git add $T; ${GIT} commit -qm mine`;
  p.plan({ good: does, bad: { does, after: ["good"] } });
  expect(p.work("--check", "! test -f bad", "--attempts", "2").json).toMatchObject({ done: ["good"], failed: ["bad"] });
  expect([p.commits(), landedFiles(p)]).toEqual([["Do good"], ["good"]]);
  expect(p.onBranch("bad", /branch (agent-bus\/\S+)\./.exec(p.task("bad").result)[1])).toBe("");
});

test("a commit that the person takes off the branch does not come back with the next task", async () => {
  const p = project();
  p.plan({ a: "touch a", b: { does: `${gate("go")}; touch b`, after: ["a"] } });
  const work = p.startWork(["--attempts", "1"]);
  await p.begun(2);
  git(p.root, "branch", "-f", "agent-bus/work", "main");
  p.open("go");
  expect([(await work.done).status, p.commits(), landedFiles(p)]).toEqual([0, ["Do b"], ["b"]]);
  expect(p.prompt("b", 2)).toContain("its code may be absent");
});

test("a branch that is squashed and deleted meanwhile ends the work, and the next one runs nothing twice", async () => {
  const p = project();
  p.plan({ a: "touch a", b: { does: `${gate("go")}; touch b`, after: ["a"] } });
  const work = p.startWork();
  await p.begun(2);
  git(p.root, "merge", "-q", "--squash", "agent-bus/work");
  git(p.root, "commit", "-qm", "Squashed");
  git(p.root, "branch", "-D", "agent-bus/work");
  p.open("go");
  expect((await work.done).json.stopped.message).toContain("was deleted");
  expect([p.work().json.done, p.turns(), landedFiles(p)]).toEqual([["b"], ["a one", "b one"], ["b"]]);
});

test("installed packages, caches and what the check builds again keep no worktree", () => {
  const p = project({ files: { ".gitignore": "node_modules\ntarget\n__pycache__\ndist\n" } });
  const install =
    "rm -rf node_modules; mkdir -p node_modules/x; echo $$ > node_modules/x/i.js; echo {} > node_modules/.package-lock.json";
  const build = "mkdir -p dist; cp a dist/a";
  const caches =
    "mkdir target __pycache__ node_modules/.cache; echo Signature: 8a477f597d28d172789f06886806bc55 > target/CACHEDIR.TAG; touch target/a.o __pycache__/a.pyc node_modules/.cache/c";
  p.plan({ a: `echo a > a; ${install}; ${build}; ${caches}` });
  expect(p.work("--prepare", install, "--check", build).status).toBe(0);
  expect([landedFiles(p), p.worktrees(), p.branches()]).toEqual([["a"], [], ["agent-bus/work", "main"]]);
});

test("of a landed worktree only the files that are nowhere else stay, in a plain folder, until they are taken", () => {
  const p = project({ files: { ".gitignore": "node_modules\ndist\n" } });
  const install =
    "mkdir -p node_modules/x; touch -t 202001010000 node_modules/x/i.js node_modules/x/j.js node_modules/.package-lock.json";
  p.plan({ a: "touch a; echo patch > node_modules/x/i.js; mkdir dist; echo mine > dist/a; echo built > dist/b" });
  p.work("--prepare", install, "--check", "mkdir dist; echo else > dist/a; echo built > dist/b");
  const [folder, { run }] = [join(p.home, "worktrees", p.worktrees()[0]), p.task("a").work];
  expect(p.top("gc", "--older-than", "0").kept[0].why).toContain("dist/a");
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    "dist",
    "dist/a",
    "node_modules",
    "node_modules/x",
    "node_modules/x/i.js",
  ]);
  expect([p.branches(), git(p.root, "worktree", "list")]).toEqual([
    ["agent-bus/work", "main"],
    expect.not.stringContaining("task-a"),
  ]);
  expect(p.top.raw("agents", "diff", run).error.message).toContain(folder);
  for (const name of ["dist", "node_modules"]) renameSync(join(folder, name), p.out(name));
  p.top("gc", "--older-than", "0");
  expect(existsSync(folder)).toBe(false);
});

test("a branch on which nothing landed does not bring the person's earlier branch along, and one of their own is kept", () => {
  const p = project();
  const commitOn = (branch) => {
    git(p.root, "checkout", "-qB", branch);
    writeFileSync(join(p.root, "mine"), branch);
    git(p.root, "add", "mine");
    git(p.root, "commit", "-qm", "Mine");
  };
  commitOn("feature");
  p.work();
  git(p.root, "checkout", "-q", "main");
  p.plan({ a: "touch a" });
  expect([p.work().json.continued, landedFiles(p)]).toEqual([undefined, ["a"]]);
  commitOn("agent-bus/work");
  git(p.root, "checkout", "-q", "main");
  expect([p.work().json.continued, landedFiles(p)]).toEqual([true, ["mine"]]);
});

test("a branch that is deleted meanwhile is not offered for merging, and can be brought back", async () => {
  const p = project();
  p.plan({ a: "touch a", b: { does: `${gate("go")}; touch b`, after: ["a"] } });
  const work = p.startWork();
  await p.begun(2);
  git(p.root, "branch", "-D", "agent-bus/work");
  p.open("go");
  const { branch, stopped } = (await work.done).json;
  expect(branch).toBeNull();
  git(p.root, .../git (branch \S+ \w+)$/.exec(stopped.message)[1].split(" "));
  expect([p.work().status, p.turns(), landedFiles(p)]).toEqual([0, ["a one", "b one"], ["a", "b"]]);
});

test("a branch that is moved during a check ends the work in plain words, and the next one goes on", () => {
  const p = project();
  p.plan({ a: "touch a" });
  const move = `git branch -f agent-bus/work $(${GIT} commit-tree -p main -m Mine main^{tree})`;
  expect(p.work("--check", move).json.stopped.message).toContain("Someone else moved");
  expect([p.work().status, p.turns()]).toEqual([0, ["a one"]]);
});

test("a disk that is too full for git ends the work, and fails no task", async () => {
  const p = project();
  p.plan({ a: "touch a" });
  mkdirSync(p.out("bin"));
  const fail = "echo 'fatal: unable to write loose object file: No space left on device' >&2; exit 128";
  const full = `#!/bin/sh\ncase "$*" in *commit-tree*) ${fail};; esac; exec ${Bun.which("git")} "$@"`;
  writeFileSync(p.out("bin/git"), full, { mode: 0o755 });
  const { json } = await p.startWork([], { PATH: `${p.out("bin")}:${environment().PATH}` }).done;
  expect(json).toMatchObject({ failed: [], stopped: { code: "io", message: expect.stringContaining("Free some") } });
  expect([p.work().status, p.turns(), landedFiles(p)]).toEqual([0, ["a one"], ["a"]]);
});

test("gc leaves a failed task's worktree for as long as it keeps the run", () => {
  const p = project();
  p.plan({ a: "touch a; exit 1" });
  p.work("--attempts", "1");
  const [record] = readdirSync(p.home, { recursive: true }).filter((path) => /task-a-\w+\.json$/.test(path));
  const stored = JSON.parse(readFileSync(join(p.home, record), "utf8"));
  writeFileSync(join(p.home, record), JSON.stringify({ ...stored, createdAt: "2020-01-01T00:00:00.000Z" }));
  p.top("gc", "--older-than", "1h");
  expect(p.worktrees()).toHaveLength(1);
  p.top("gc", "--older-than", "0s");
  expect(p.worktrees()).toEqual([]);
});

test("a task that fails with no file changed points to no changes", () => {
  const p = project();
  p.plan({ a: "exit 1" });
  p.work("--attempts", "1");
  expect(p.task("a").result).toEndWith("exited with code 1.");
});
