import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, pidIn } from "../agents/support.ts";
import { environment, run, until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { gate } from "../team/support.ts";
import { project } from "./project.ts";

test.each(["SIGKILL", "SIGINT"])(
  "after %s the next work adopts the runs, which gc and agents land leave alone",
  async (signal) => {
    const p = project();
    p.plan({ a: `touch a; ${gate("first")}`, b: `${gate("second")}; touch b` });
    const work = p.startWork();
    await p.begun(2);
    work.kill(signal);
    expect((await work.done).status).not.toBe(0);
    p.open("first");
    const ended = await until(() => p.top("agents", "status").sessions.find(({ status }) => status === "completed"));
    expect([
      p.top("gc", "--older-than", "0").removed.runs,
      p.top.raw("agents", "land", ended.sessionId).error.code,
    ]).toEqual([0, "run_busy"]);
    expect(p.web("task", "take").task).toBeNull();
    const next = p.startWork();
    await until(() => p.task("a").status === "done");
    p.open("second");
    expect([(await next.done).json.done, p.turns().sort(), p.commits()]).toEqual([
      ["a", "b"],
      ["a one", "b one"],
      ["Do a", "Do b"],
    ]);
  },
);

test("a check does not outlive a work that is killed", async () => {
  const p = project();
  p.plan({ a: "touch a" });
  const work = p.startWork(["--check", 'sleep 600 & echo $! > "$OUT/pid"; wait']);
  const pid = await pidIn(p.out("pid"));
  work.kill("SIGKILL");
  await until(() => !isAlive(pid));
  expect([p.work("--check", "true").json.done, p.turns(), p.worktrees()]).toEqual([["a"], ["a one"], []]);
});

test("a task that was cancelled while no work ran has its run stopped and its changes kept", async () => {
  const p = project();
  p.plan({ a: `touch half "$OUT/half"; ${gate("never")}` });
  const work = p.startWork();
  await until(() => p.lines("half").length > 0);
  work.kill("SIGKILL");
  await work.done;
  p.top("task", "cancel", "a");
  expect([p.work().status, p.top("agents", "status").sessions[0].status]).toEqual([0, "cancelled"]);
  expect([p.commits(), p.onBranch("half", p.branches()[0])]).toEqual([[], ""]);
});

test("a task whose run someone cancels is not tried again", async () => {
  const p = project();
  p.plan({ a: gate("never") });
  const work = p.startWork();
  await p.begun(1);
  p.top("agents", "cancel", p.top("agents", "status").sessions[0].sessionId);
  expect([(await work.done).json.failed, p.turns()]).toEqual([["a"], ["a one"]]);
});

test("stop ends it with its runs and its check, and after resume it goes on at no cost in attempts", async () => {
  const p = project();
  p.plan({ a: "touch a", b: `[ $N = 2 ] || ${gate("never")}; touch b`, c: { after: ["a"] } });
  const work = p.startWork(["--attempts", "1", "--check", 'echo $$ > "$OUT/pid"; sleep 600']);
  const pid = await pidIn(p.out("pid"));
  await p.begun(2);
  p.top("stop");
  const { status, json } = await work.done;
  expect([status, json.stopped.code, json.waiting, isAlive(pid)]).toEqual([1, "paused", ["a", "b", "c"], false]);
  expect([p.work().error.code, p.commits()]).toEqual(["paused", []]);
  p.top("resume");
  const { status: second, stdout } = p.workAsText("--attempts", "1", "--check", "true");
  expect([second, stdout.match(/^▸ b \w+/gm)]).toEqual([0, ["▸ b started"]]);
  expect(p.turns().sort()).toEqual(["a one", "b one", "b one", "c one"]);
  expect(run(p.root, ["agents", "status"], { env: p.env }).stdout).toMatch(/ Task c: Do c$/m);
});

test("status gives the whole command of the latest work that stopped, so that no check or review is dropped", async () => {
  const p = project();
  p.plan({ a: `${gate("go")}; touch a` });
  const advice = () => p.top("status").needs_you.map(({ next }) => next);
  const check = `echo "it's run" > "$OUT/checked"`;
  for (const [flags, said] of [
    [["--agent", "one", "--agent", "two", "--branch", "mine"], "--agent one --agent two --branch mine"],
    [
      ["--check", check, "--review", "critic", "--branch", "mine", "--attempts", "2", "--timeout", "10m"],
      `--agent one --check 'echo "it'\\''s run" > "$OUT/checked"' --review critic --branch mine --attempts 2 --timeout 600s`,
    ],
  ]) {
    const work = p.startWork(flags);
    await p.begun(1);
    await until(() => advice().length === 0);
    work.kill("SIGINT");
    await work.done;
    expect(advice()).toEqual([`agent-bus work ${said}`]);
  }
  writeFileSync(p.out("go"), "");
  expect(await p.startShell(advice()[0].replace("agent-bus", '"$@"')).exited).toBe(0);
  expect([p.lines("checked"), p.lines("REVIEW").length, p.onBranch("a", "mine")]).toEqual([["it's run"], 1, ""]);
});

test("over budget it lands what is finished, starts nothing more, and leaves the rest ready", async () => {
  const p = project({ config: { budget: { tokensPerDay: 100 } } });
  p.plan({ a: `${gate("go")}; touch a`, b: { after: ["a"] } });
  const work = p.startWork();
  await p.begun(1);
  mkdirSync(join(p.home, "runs/spending"), { recursive: true });
  const spent = { at: Date.now(), run: "run-00000000", usage: { inputTokens: 1_000 } };
  appendFileSync(
    join(p.home, "runs/spending", `${new Date().toISOString().slice(0, 10)}.jsonl`),
    `${JSON.stringify(spent)}\n`,
  );
  p.open("go");
  const { status, json } = await work.done;
  expect([status, json]).toMatchObject([1, { done: ["a"], waiting: ["b"], stopped: { code: "over_budget" } }]);
  expect([p.task("b"), p.worktrees()]).toMatchObject([{ status: "ready", attempts: 0 }, []]);
});

test("two at once share the tasks, and each is run and landed once", async () => {
  const p = project();
  const ids = ["a", "b", "c", "d", "e", "f"];
  const does = `${gate("go")}; touch $T`;
  p.plan({ ...Object.fromEntries(ids.map((id) => [id, does])), last: { does: "ls a b c d e f > all", after: ids } });
  const works = [1, 2].map(() =>
    p.startWork(["--jobs", "1", "--check", 'mkdir "$OUT/checking" && rmdir "$OUT/checking"']),
  );
  await p.begun(2);
  p.open("go");
  const results = await Promise.all(works.map(({ done }) => done));
  expect(results.map(({ status, json }) => [status, json.done.length > 0])).toEqual([
    [0, true],
    [0, true],
  ]);
  expect(results.flatMap(({ json }) => json.done).sort()).toEqual([...ids, "last"]);
  expect([p.turns().length, p.commits().length, p.worktrees()]).toEqual([7, 7, []]);
});

/** The git commands that change something that outlasts them. */
const WRITES = "worktree add|update-ref|symbolic-ref|reset|restore|index-info|commit-tree|merge-tree";

// Each work is killed at the first such command that no earlier one was killed at, so every one is reached in turn.
test.each(["before", "after"])(
  "killed %s each of its git commands in turn, it goes on and runs nothing twice",
  async (when) => {
    const p = project();
    const both = 'while [ -d "$OUT" ] && [ $(cut -c1 "$OUT/DO" | sort -u | wc -l) -lt 2 ]; do sleep 0.05; done';
    p.plan({
      x: `${both}; echo x > a.txt`,
      y: {
        does: `case $N in 1) touch y; echo y > a.txt; while ! git show agent-bus/work:a.txt | grep -q x; do [ -d "$OUT" ] || exit; sleep 0.1; done;; 2) echo both > a.txt; touch bad;; 3) rm bad;; 4) touch polished;; esac`,
        review: "test -f polished && echo APPROVE || echo Polish it",
      },
    });
    mkdirSync(p.out("bin"));
    const real = Bun.which("git");
    const wrapper = `#!/bin/sh
    command=$(echo "$*" | grep -oE '${WRITES}' | head -n 1)
    if [ -z "$command" ] || [ -n "$AGENT_BUS_RUN" ]; then exec ${real} "$@"; fi
    step="$command $(pwd) $(cat "$AGENT_BUS_HOME"/runs/work/jobs/* 2>/dev/null | grep -oE '"(step|attempt)":[^,]*' | tr -d '\\n') $*"
    step=$(echo "$step" | sed -E 's/[0-9a-f]{40}|-[0-9a-f]{6}\\b//g')
    if grep -qxF "$step" "$OUT/killed" 2>/dev/null; then exec ${real} "$@"; fi
    echo "$step" >> "$OUT/killed"; ${when === "after" ? `${real} "$@";` : ""} kill -9 $PPID`;
    writeFileSync(p.out("bin/git"), wrapper, { mode: 0o755 });
    const flags = ["--check", "! test -f bad", "--review", "critic", "--attempts", "4"];
    let outcome = { status: null, stderr: "" };
    do outcome = await p.startWork(flags, { TMPDIR: p.out("bin"), PATH: `${p.out("bin")}:${environment().PATH}` }).done;
    while (outcome.status === null);
    expect([outcome.status, outcome.stderr]).toEqual([0, ""]);
    expect(p.lines("killed").length).toBeGreaterThan(40);
    expect(p.turns().sort()).toEqual(["x one", "y one", "y one", "y one", "y one"]);
    expect(p.lines("REVIEW")).toEqual(["x critic", "y critic", "y critic"]);
    expect([p.commits(), p.onBranch("a.txt")]).toEqual([["Do x", "Do y"], "both\n"]);
    expect(git(p.root, "diff", "--name-only", "main", "agent-bus/work")).toBe("a.txt\npolished\ny\n");
    expect([p.worktrees(), p.branches()]).toEqual([[], ["agent-bus/work", "main"]]);
  },
  600_000,
);

test("a stop that is resumed before the work has seen it fails no task", async () => {
  const p = project();
  p.plan({ a: `[ $N = 2 ] || ${gate("never")}` });
  const work = p.startShell('exec "$@" work --agent one --attempts 1 --json > "$OUT/said"');
  await p.begun(1);
  await until(() => p.task("a").work.run);
  work.kill("SIGSTOP");
  for (const verb of ["stop", "resume"]) p.top(verb);
  work.kill("SIGCONT");
  await work.exited;
  expect(JSON.parse(p.lines("said")[0])).toMatchObject({ failed: [], stopped: { code: "paused" } });
  expect(p.work("--attempts", "1").json.done).toEqual(["a"]);
});

test("a run whose supervisor is told to end, as at a shutdown, is tried again", async () => {
  const p = project();
  p.plan({ a: `[ $N = 2 ] || ${gate("never")}` });
  const work = p.startWork();
  await p.begun(1);
  const slot = join(p.home, "runs/active", await until(() => p.task("a").work.run));
  process.kill((await Bun.file(slot).json()).supervisor.pid, "SIGTERM");
  expect((await work.done).json.done).toEqual(["a"]);
});

test("under nohup it outlives its terminal", async () => {
  const p = project();
  p.plan({ a: gate("go") });
  const work = p.startShell('exec nohup "$@" work --agent one > "$OUT/said"');
  await p.begun(1);
  work.kill("SIGHUP");
  p.open("go");
  expect([await work.exited, p.task("a").status]).toEqual([0, "done"]);
});

test("a task that landed just before a kill is not run again, though the person has merged and changed it since", async () => {
  const p = project();
  p.plan({ a: "echo two > a.txt" });
  mkdirSync(p.out("bin"));
  const wrapper = `#!/bin/sh\n${Bun.which("git")} "$@" || exit
    case "$*" in *"agent-bus work"*[0-9a-f]) kill -9 $PPID;; esac`;
  writeFileSync(p.out("bin/git"), wrapper, { mode: 0o755 });
  expect((await p.startWork([], { PATH: `${p.out("bin")}:${environment().PATH}` }).done).status).toBeNull();
  git(p.root, "merge", "-q", "agent-bus/work");
  writeFileSync(join(p.root, "a.txt"), "three\n");
  git(p.root, "commit", "-qam", "Three");
  expect([p.work().json.done, p.turns()]).toEqual([["a"], ["a one"]]);
});

test("what a check leaves running is stopped though the config has become unreadable meanwhile", async () => {
  const p = project();
  p.plan({ a: "touch a" });
  const check = `sleep 60 > /dev/null 2>&1 & echo $! > "$OUT/left"; echo '{' > '${p.config}'`;
  const { json } = p.work("--check", check);
  expect({ done: json.done, isAlive: isAlive(await pidIn(p.out("left"))) }).toEqual({ done: ["a"], isAlive: false });
});
