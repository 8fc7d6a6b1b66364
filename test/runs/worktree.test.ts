import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce } from "../../src/bus/mail/send.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { run, scratch, shell, until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { gate, team } from "../team/support.ts";
import { addSubmodule, GIT, project } from "./repository.ts";

test.each([
  ["a file in a submodule", "echo new > lib/new.c"],
  ["a commit in a submodule", `cd lib; ${GIT} commit -qm x --allow-empty; git checkout -q HEAD~`],
  ["an ignored file", "echo x > notes.log"],
  ["a repository inside a tracked folder", `cd src; git init -q; ${GIT} commit -qm x --allow-empty`],
  ["a change behind skip-worktree", "git update-index --skip-worktree a.txt; echo two > a.txt"],
  ["a change behind assume-unchanged", "git update-index --assume-unchanged a.txt; echo two > a.txt"],
  ["a change that is only staged", "echo two > a.txt; git add a.txt; echo one > a.txt"],
  [
    "a commit on no branch",
    `b=$(git branch --show-current); git checkout -q --detach; ${GIT} commit -qm x --allow-empty; git checkout -q $b`,
  ],
  ["files that git can no longer read", 'echo broken > "$(git rev-parse --git-dir)/HEAD"'],
])("gc keeps a worktree with %s, and says so", (_, script) => {
  const { root, finish, gc } = project();
  addSubmodule(root);
  const [idle, busy] = [finish("true"), finish(script)];
  expect(gc()).toMatchObject({ removed: { runs: 1 }, kept: [{ what: busy.id }] });
  expect([existsSync(idle.path), existsSync(busy.path)]).toEqual([false, true]);
});

test("gc removes a worktree whose commit was amended, and keeps its branch", () => {
  const { root, finish, gc } = project();
  const { path, branch } = finish(`echo 2 > a.txt; ${GIT} commit -qam x; echo 3 > a.txt; ${GIT} commit -qam x --amend`);
  gc();
  expect([existsSync(path), git(root, "show", `${branch}:a.txt`)]).toEqual([false, "3\n"]);
});

test("a worktree in which another run still works is neither cleaned nor discarded", () => {
  const { top, finish, gc, open } = project();
  const { id, path } = finish("true");
  const { sessionId } = top("agents", "run", "sh", gate("go"), "--cwd", path);
  expect([gc().kept[0].why, top.raw("agents", "discard", id).error.code]).toEqual([
    expect.stringContaining(sessionId),
    "run_busy",
  ]);
  open("go");
  top("agents", "wait", sessionId);
});

test("gc removes the worktree and the branch of a start that was killed", () => {
  const { root, top, gc } = project();
  const bin = scratch();
  writeFileSync(
    join(bin, "git"),
    `#!/bin/sh\ncase "$*" in *read-tree*) kill -9 $PPID; exit 1;; esac\nexec ${Bun.which("git")} "$@"\n`,
    { mode: 0o755 },
  );
  top.with({ PATH: `${bin}:/usr/bin:/bin` }).raw("agents", "run", "sh", "true", "--worktree");
  const left = () =>
    [git(root, "worktree", "list"), git(root, "branch")].filter((text) => text.includes("agent-bus/run-"));
  expect(left()).toHaveLength(2);
  gc();
  expect(left()).toEqual([]);
});

test("gc leaves other projects' runs alone unless --all is given", () => {
  const { top, env, gc } = project();
  const other = scratch();
  run(other, ["init"]);
  for (const cwd of [other, scratch()]) run(cwd, ["agents", "run", "echo", "hi", "--wait", "1m"], { env });
  expect([gc().removed.runs, top("agents", "status").sessions.length, gc("--all").removed.runs]).toEqual([0, 2, 2]);
});

test("gc keeps an answer that nobody has been shown", async () => {
  const { top, gc } = project();
  const { sessionId } = top("agents", "run", "echo", "the only copy");
  await until(() => gc().kept);
  expect(top("agents", "wait", sessionId).sessions[0].result.text).toBe("the only copy");
  expect(gc().removed.runs).toBe(1);
});

test("worktrees that are made at the same moment all work", async () => {
  const { top } = project({}, { agents: { maxConcurrent: 16 } });
  const starts = Array.from({ length: 8 }, () =>
    top.start("agents", "run", "sh", "cat a.txt", "--worktree", "--wait", "2m"),
  );
  for (const { done } of starts) expect((await done).json.result.text.trim()).toBe("one");
});

test("a worktree has its submodules and included files, which are no work until they change", () => {
  const { root, write, finish, gc } = project({ ".worktreeinclude": "\uFEFF# secrets\r\n.env \r\n\r\nlocal/\r\n" });
  rmSync(addSubmodule(root), { recursive: true });
  write(".env", "KEY=1\n");
  write("local/x.json", "{}\n");
  const config = readFileSync(join(root, ".git/config"), "utf8");
  const [idle, busy] = [finish("cat lib/f.txt .env local/x.json"), finish("echo KEY=2 > .env")];
  expect(idle).toMatchObject({ text: "f\nKEY=1\n{}", changedCount: 0 });
  expect(readFileSync(join(root, ".git/config"), "utf8")).toBe(config);
  gc();
  expect([existsSync(idle.path), existsSync(busy.path)]).toEqual([false, true]);
});

test("a submodule that cannot be filled is named, and a file written there is a change", () => {
  const { root, finish, gc } = project();
  rmSync(addSubmodule(root), { recursive: true });
  git(root, "submodule", "-q", "deinit", "lib");
  const made = finish("echo new > lib/new.c");
  expect(made).toMatchObject({ unfilled: ["lib"], changedFiles: ["lib/new.c"] });
  expect(gc().kept).toHaveLength(1);
});

test("a submodule in a worktree is on the same bus, and holds guard its files", () => {
  const { root, api, finish } = project();
  addSubmodule(root);
  api("hold", "../lib/f.txt");
  const { path, text } = finish('"$@" guard lib/f.txt; true');
  expect(text).toContain("held by api");
  expect(shell(join(path, "lib"))("holds", "--peer", "web").holds).toHaveLength(1);
});

test("a worktree finds the bus of a repository whose git folder lies elsewhere", () => {
  const [main, other] = [scratch(), scratch()];
  git(main, "init", "-q", `--separate-git-dir=${join(other, "repo.git")}`);
  git(main, "commit", "-qm", "First", "--allow-empty");
  shell(main)("init");
  shell(main)("join", "web");
  git(main, "worktree", "add", "-q", join(other, "tree"));
  expect(shell(join(other, "tree"))("list").participants.map(({ name }) => name)).toContain("web");
});

test("--base chooses the commit, and a wrong one leaves nothing behind", () => {
  const { root, top, write, finish } = project();
  write("a.txt", "two\n");
  git(root, "commit", "-qam", "Two");
  expect(top.raw("agents", "run", "sh", "true", "--worktree", "--base", "nope").error.message).toContain(
    '"nope" names no commit',
  );
  expect(top.raw("agents", "run", "sh", "true", "--base", "HEAD~").error.message).toContain("worktree");
  expect(git(root, "branch").trim()).toBe("* main");
  expect(finish("cat a.txt", "--base", "HEAD~").text).toBe("one");
});

test("gc --dry-run and doctor start no wake that is due", async () => {
  const { root, top, api, path, prompts, asleep } = team({ bot: "true" });
  api("wake", "api", "--agent", "bot");
  announce(openBus(root), "web", "api", { subject: "Hello", body: "" });
  expect(existsSync(path("wake/due/api"))).toBe(true);
  top("gc", "--dry-run");
  top.raw("doctor");
  expect([top.raw("doctor").status, existsSync(path("participants/api/waker")), prompts()]).toEqual([0, false, []]);
  top("list");
  await until(() => prompts().length === 1);
  await asleep("api");
});
