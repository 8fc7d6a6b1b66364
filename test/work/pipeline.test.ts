import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellCommand } from "../../src/system/shell.ts";
import { isAlive, pidIn } from "../agents/support.ts";
import { COMMAND, environment, run, until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { gate } from "../team/support.ts";
import { project } from "./project.ts";

const BOTH_BEGUN = 'while [ -d "$OUT" ] && [ $(wc -l < "$OUT/DO") -lt 2 ]; do sleep 0.05; done';

test("a plan becomes one branch with a commit for each task, and the user's branch and files stay as they were", () => {
  const p = project();
  p.plan({ b: { does: "cp a.new b.new", after: ["a"] }, a: "echo made > a.new; echo I made a.new" });
  writeFileSync(join(p.root, "a.txt"), "unsaved\n");
  writeFileSync(p.path("board.md"), "- Use tabs\n");
  const head = git(p.root, "rev-parse", "HEAD");
  const { status, json } = p.work("--check", "test -f a.new", "--review", "critic");
  expect([status, json]).toEqual([0, { branch: "agent-bus/work", done: ["a", "b"], failed: [], waiting: [] }]);
  expect([p.commits(), p.onBranch("b.new"), p.onBranch("a.txt")]).toEqual([["Do a", "Do b"], "made\n", "one\n"]);
  expect(git(p.root, "log", "-1", "agent-bus/work")).toContain("Agent-Bus-Task: b");
  expect([git(p.root, "rev-parse", "HEAD"), git(p.root, "status", "--porcelain")]).toEqual([head, " M a.txt\n"]);
  expect([p.branches(), p.worktrees()]).toEqual([["agent-bus/work", "main"], []]);
  expect(p.task("a")).toMatchObject({ status: "done", result: "I made a.new", attempts: 1 });
  expect(p.task("b").work).toEqual({
    run: expect.stringMatching(/^run-/),
    review: expect.stringMatching(/^run-/),
    check: { command: "test -f a.new", passed: true, output: "" },
    branch: "agent-bus/work",
    commit: git(p.root, "rev-parse", "agent-bus/work").trim(),
  });
  for (const text of ["Task b: Do b", "I made a.new", "Use tabs"]) expect(p.prompt("b")).toContain(text);
  expect(p.prompt("b")).not.toContain("elsewhere");
  for (const text of ["Task b: Do b", "+made"]) expect(p.prompt("b", 1, "REVIEW")).toContain(text);
  const reviews = p.top("agents", "status").sessions.filter(({ agentId }) => agentId === "critic");
  expect(reviews.map(({ permission }) => permission)).toEqual(["read-only", "read-only"]);
  expect(p.top("recv", "--peer", "user").messages).toEqual([]);
});

test("of two changes that pass alone and fail together, only one lands", () => {
  const p = project();
  p.plan({ x: `${BOTH_BEGUN}; touch x`, y: `${BOTH_BEGUN}; touch y` });
  const { status, json } = p.work("--check", "! (test -f x && test -f y && echo both)", "--attempts", "2");
  expect([status, json.done.length, json.failed.length, p.commits().length]).toEqual([1, 1, 1, 1]);
  const [loser] = json.failed;
  const { result, attempts } = p.task(loser);
  expect([attempts, p.prompt(loser, 2)]).toEqual([2, expect.stringContaining("> both")]);
  expect(p.onBranch(loser, /branch (agent-bus\/\S+)\./.exec(result)[1])).toBe("");
});

test("a conflict goes back to the same worktree, and no conflict marker lands", () => {
  const p = project();
  const does = (word) =>
    `pwd >> "$OUT/cwd-$T"; case $N in 1) ${BOTH_BEGUN}; echo ${word} > a.txt;; 2) git status --short > "$OUT/seen";; 3) echo both > a.txt;; esac`;
  p.plan({ x: does("x"), y: does("y") });
  expect(p.work().status).toBe(0);
  const second = p.commits()[1].slice(3);
  expect([p.onBranch("a.txt"), p.lines("seen"), new Set(p.lines(`cwd-${second}`)).size]).toEqual([
    "both\n",
    ["UU a.txt"],
    1,
  ]);
  expect(p.prompt(second, 2)).toContain("conflict with agent-bus/work in: a.txt");
  expect(p.prompt(second, 3)).toContain("Conflict markers are still in: a.txt");
  expect(p.worktrees()).toEqual([]);
});

test("an agent that aborts the merge does not undo the other task", () => {
  const p = project();
  const does = (word) =>
    `if [ $N = 1 ]; then ${BOTH_BEGUN}; echo ${word} | tee a.txt > ${word}; else git merge --abort; fi`;
  p.plan({ x: does("x"), y: does("y") });
  const { done, failed } = p.work("--attempts", "2").json;
  expect([failed.length, p.onBranch("a.txt"), p.onBranch(done[0])]).toEqual([1, `${done[0]}\n`, `${done[0]}\n`]);
});

test("only a last line that is exactly APPROVE approves, and a reviewer's crash costs the task no attempt", () => {
  const p = project();
  const review = `case $N in 1) printf 'APPROVE\\nbut not yet\\n';; 2) echo I APPROVE;; 3) exit 3;; 4) printf 'Fine\\nAPPROVE\\n\\n';; esac`;
  p.plan({ a: { does: "echo $N > n", review } });
  expect(p.work("--review", "critic").json.done).toEqual(["a"]);
  expect([p.onBranch("n"), p.prompt("a", 2)]).toEqual(["3\n", expect.stringContaining("> but not yet")]);
});

test("a task that keeps crashing fails with its reason, keeps its branch, and holds back those after it", () => {
  const p = project();
  p.plan({ a: "echo $N >> half; [ $N -gt 3 ] || { echo broken >&2; exit 3; }", b: { after: ["a"] } });
  const { status, json } = p.work();
  expect([status, json.failed, json.waiting, p.commits()]).toEqual([1, ["a"], ["b"], []]);
  const { result, attempts } = p.task("a");
  expect([attempts, result]).toEqual([3, expect.stringContaining("broken")]);
  expect(p.onBranch("half", /branch (agent-bus\/\S+)\./.exec(result)[1])).toBe("1\n2\n3\n");
  expect([p.work().status, p.turns().length]).toEqual([1, 3]);
  p.top("task", "reopen", "a");
  expect(p.work().json.done).toEqual(["a", "b"]);
});

test("a usage limit costs no attempt: the task goes to the next agent, or waits for the reset", () => {
  const p = project();
  p.plan({ a: '[ $AGENT = two ] || { echo half > a; echo "usage limit reached" >&2; exit 1; }' });
  expect(p.work("--agent", "one", "--agent", "two", "--attempts", "1").json.done).toEqual(["a"]);
  p.plan({ b: '[ $N = 2 ] || { echo "Usage limit. Try again in 1s" >&2; exit 1; }' });
  expect(p.work("--attempts", "1").json.done).toEqual(["b"]);
  expect([p.turns(), p.onBranch("a"), p.task("a").attempts]).toEqual([
    ["a one", "a two", "b one", "b one"],
    "half\n",
    1,
  ]);
});

test("prepared files stay out of the commit, and a file that an agent left out cannot make the check pass", () => {
  const p = project();
  p.plan({ a: "cat deps/x > used", b: { does: "touch needed.log b", after: ["a"] } });
  const prepare = "mkdir deps; echo dep > deps/x; echo touched > a.txt";
  const { json } = p.work(
    "--prepare",
    prepare,
    "--check",
    "touch out; test -f deps/x && { ! test -f b || test -f needed.log; }",
    "--attempts",
    "1",
  );
  expect(json).toMatchObject({ done: ["a"], failed: ["b"] });
  expect(git(p.root, "diff", "--name-only", "main", "agent-bus/work")).toBe("used\n");
  expect(p.task("a").result).toContain("deps/ (copied or prepared)");
  expect(p.worktrees()).toEqual([expect.stringMatching(/^task-b-\w+$/)]);
});

test("a landed task's worktree stays when it holds a file that is nowhere else", () => {
  const p = project();
  p.plan({ a: "touch a; echo findings > notes.log" });
  expect(p.workAsText().stdout).toContain("notes.log (ignored)");
  const [, id] = /agents discard (\S+)/.exec(p.task("a").result);
  p.top("gc", "--older-than", "0");
  expect(readFileSync(join(p.home, "worktrees", p.worktrees()[0], "notes.log"), "utf8")).toBe("findings\n");
  p.top("agents", "discard", id);
  expect([p.worktrees(), p.branches()]).toEqual([[], ["agent-bus/work", "main"]]);
});

test("a check gets no agent's keys, counts as part of the run, and has a time limit", async () => {
  const p = project();
  p.plan({ a: "touch a" });
  const check = 'env > "$OUT/env"; sleep 600 & echo $! > "$OUT/pid"; wait';
  const { json } = await p.startWork(["--check", check, "--timeout", "3s", "--attempts", "1"], {
    OPENAI_API_KEY: "secret",
  }).done;
  expect([json.failed, p.task("a").result]).toEqual([["a"], expect.stringContaining("did not end within 3 s")]);
  expect(p.lines("env").filter((line) => /secret|AGENT_BUS_RUN=/.test(line))).toEqual([
    expect.stringMatching(/^AGENT_BUS_RUN=run-/),
  ]);
  expect(isAlive(await pidIn(p.out("pid")))).toBe(false);
});

test("a prepare command that fails ends the work, and leaves every task ready", () => {
  const p = project();
  p.plan({ a: "true", b: "true" });
  const { status, json } = p.work("--prepare", "echo no such package; exit 1");
  expect([status, json.waiting, json.stopped.message]).toEqual([
    1,
    ["a", "b"],
    expect.stringContaining("no such package"),
  ]);
  expect([p.task("a"), p.turns(), p.worktrees()]).toMatchObject([{ status: "ready", attempts: 0 }, [], []]);
});

test("a task whose worktree was removed starts again in a new one", () => {
  const p = project();
  p.plan({ a: 'if [ $N = 1 ]; then rm -rf "$PWD"; else touch a; fi' });
  expect([p.work().json.done, p.onBranch("a"), p.branches()]).toEqual([["a"], "", ["agent-bus/work", "main"]]);
});

test("the branch is continued until its changes are in HEAD, by merge or by squash", () => {
  const p = project();
  const next = (id) => {
    p.plan({ [id]: `echo ${id} > a.txt` });
    return [p.work().json.continued, p.commits()];
  };
  expect([next("a"), next("b")]).toEqual([
    [undefined, ["Do a"]],
    [true, ["Do a", "Do b"]],
  ]);
  git(p.root, "merge", "-q", "--squash", "agent-bus/work");
  git(p.root, "commit", "-qm", "Squashed");
  writeFileSync(join(p.root, "a.txt"), "edited since\n");
  git(p.root, "commit", "-qam", "Edited");
  expect(next("c")).toEqual([undefined, ["Do c"]]);
  git(p.root, "merge", "-q", "--no-ff", "-m", "Merged", "agent-bus/work");
  expect(next("d")).toEqual([undefined, ["Do d"]]);
});

test("a branch that is checked out is refused, at the start or later, and nothing is run twice for it", () => {
  const p = project();
  p.plan({ a: `touch a; git -C ${p.root} checkout -q agent-bus/work` });
  expect(p.work("--branch", "main").error).toMatchObject({
    code: "work_refused",
    message: expect.stringContaining("checked out"),
  });
  expect([p.work().json.stopped.message, existsSync(join(p.root, "a")), p.commits()]).toEqual([
    expect.stringContaining("checked out"),
    false,
    [],
  ]);
  git(p.root, "checkout", "-q", "main");
  expect([p.work().json.done, p.turns()]).toEqual([["a"], ["a one"]]);
});

test("outside git, runs work in the folder itself, one at a time, with a check and no review", () => {
  const p = project({ inGit: false });
  const does = "mkdir busy && echo $T$N >> order; sleep 0.1; rmdir busy";
  p.plan({ a: does, b: does, c: { does, after: ["a"] } });
  expect(p.work("--review", "critic").error.message).toContain("no review");
  const { json } = p.work("--check", "grep -q a2 order", "--prepare", "echo prepared >> order");
  expect(json).toEqual({ branch: null, done: ["a", "b", "c"], failed: [], waiting: [] });
  expect(readFileSync(join(p.root, "order"), "utf8")).toBe("prepared\na1\na2\nb1\nc1\n");
  expect(p.prompt("c")).not.toContain("elsewhere");
});

test.if(!!Bun.which("tmux"))(
  "on a terminal it shows what each task is doing, and leaves only the results",
  async () => {
    const p = project();
    p.plan({ a: `${gate("go")}; touch a` });
    const env = environment({ ...p.env, LANG: "C.UTF-8" });
    const tmux = (...args) => spawnSync("tmux", ["-u", "-S", p.out("tmux"), ...args], { env, encoding: "utf8" }).stdout;
    const shows = (pattern) => until(() => pattern.exec(tmux("capture-pane", "-p"))?.input);
    const work = shellCommand([...COMMAND, "work", "--agent", "one", "--check", gate("checked")]);
    tmux("new-session", "-d", "-x", "100", "-c", p.root, "/bin/sh", "-c", `${work}; read -r _`);
    try {
      await shows(/0 done · a: one \d/);
      p.open("go");
      await shows(/0 done · a: check \d/);
      p.open("checked");
      expect(await shows(/git merge agent-bus\/work/)).not.toContain("0 done");
    } finally {
      tmux("kill-server");
    }
  },
);

test("a failed task whose changes git cannot commit names their folder, and not a branch that lacks them", () => {
  const p = project();
  p.plan({ a: 'echo mine > made; rm -r "$(git rev-parse --git-dir)"' });
  expect(p.work().json.failed).toEqual(["a"]);
  const [, folder] = /\nIts changes could not be committed. They are in the folder (.*)$/.exec(p.task("a").result);
  expect(readFileSync(join(folder, "made"), "utf8")).toBe("mine\n");
});

test("status tells a task's review from its run", () => {
  const p = project();
  p.plan({ a: "touch a" });
  p.work("--review", "critic");
  const { stdout } = run(p.root, ["status"], { env: p.env });
  expect(stdout).toMatch(/ critic .* Review the changes for task a\.\n.* one .* Task a: Do a\n/);
});

test("after a failed task it says that reopening is not all", () => {
  const p = project();
  p.plan({ a: "false" });
  expect(p.workAsText("--attempts", "1").stdout).toEndWith(
    "agent-bus task reopen a\nTo go on, run the same agent-bus work again.\n",
  );
});
