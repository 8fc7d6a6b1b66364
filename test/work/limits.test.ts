import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { AgentPool } from "../../src/work/agent-pool.ts";
import { until } from "../support/bus.ts";
import { gate } from "../team/support.ts";
import { project } from "./project.ts";

const print = (frame) => `echo '${JSON.stringify(frame)}'`;
const DONE = print({ type: "result", result: "done" });
const wants = (command) => {
  const request = { subtype: "can_use_tool", tool_name: "Bash", input: { command } };
  return `${print({ type: "control_request", request_id: command, request })}
    while read -r line; do case $line in *'"behavior":"allow"'*) echo allow; break;; *'"behavior":"deny"'*) echo deny; break;; esac; done >> "$OUT/verdicts"`;
};

/** A project whose `claude` is this script. */
function withClaude(text) {
  const p = project();
  const start = `echo "$*" | tr '\\n' ' ' >> "$OUT/args"; echo >> "$OUT/args"; ${print({ type: "system", subtype: "init", session_id: "s1" })}`;
  writeFileSync(p.out("claude"), `#!/bin/sh\n${start}\n${text}\ncat >/dev/null`, { mode: 0o755 });
  const config = JSON.parse(readFileSync(p.config, "utf8"));
  config.agents.overrides = { claude: { command: { executable: p.out("claude") } } };
  writeFileSync(p.config, JSON.stringify(config));
  p.plan({ a: "true" });
  return p;
}

test("--allow covers its command in every attempt, and is refused when no agent can enforce it", () => {
  const p = withClaude([wants("npm test"), wants("rm -r x"), DONE].join("\n"));
  const flags = ["--agent", "claude", "--allow", "npm test"];
  expect(p.work("--allow", "npm test", "--agent", "one").error.message).toContain('cannot be enforced for agent "one"');
  const secondTime = 'test -f "$OUT/checked" || ! touch "$OUT/checked"';
  expect(p.work(...flags, "--check", secondTime).json.done).toEqual(["a"]);
  expect(p.lines("verdicts")).toEqual(["allow", "deny", "allow", "deny"]);
});

test("in a mixed team --allow covers the agents that ask, and work names those that it does not", () => {
  const p = withClaude([wants("npm test"), wants("rm -r x"), DONE].join("\n"));
  p.plan({ b: "touch b" });
  const { status, stdout } = p.workAsText("--agent", "one", "--agent", "claude", "--allow", "npm test");
  expect(stdout.split("\n").filter((line) => line.includes("--allow"))).toEqual([
    "! --allow does not apply to one, whose CLI does not ask before each command. It runs whatever edit permission lets it.",
  ]);
  expect([status, p.lines("verdicts"), p.turns().length]).toEqual([0, ["allow", "deny"], 1]);
});

test("a task that was refused a command and changed no file fails, and holds back those after it", () => {
  const denials = [{ tool_name: "Bash", tool_input: { command: "make" } }];
  const p = withClaude(print({ type: "result", result: "I could not.", permission_denials: denials }));
  p.top("task", "add", "Ship it", "--id", "b", "--after", "a");
  const { status, stdout } = p.workAsText("--agent", "claude");
  expect([status, p.task("a").status, p.task("b").status]).toEqual([1, "failed", "waiting"]);
  expect(stdout).toContain('claude was refused: Bash {"command":"make"}');
  expect(stdout).toContain("agent-bus task reopen a");
  expect(stdout).not.toContain("git merge");
  expect(p.task("a").result).toEndWith('I could not.\n\nclaude was refused: Bash {"command":"make"}');
  p.top("task", "reopen", "a");
  expect(p.workAsText("--agent", "claude", "--ask").stdout).toContain("--allow, or approve its request in time.");
});

test("a task that needed no change is done, and no merge is advised", () => {
  const p = withClaude(print({ type: "result", result: "It works already." }));
  expect(p.workAsText("--agent", "claude").stdout.split("\n").slice(1)).toEqual([
    "✓ a Do a (no file changed)",
    "✓ 1 task done, 1 with no file changed (a).",
    "",
  ]);
});

test("with --ask a run waits for the person, whom work tells, and its reviewer cannot ask", async () => {
  const p = withClaude([wants("make"), print({ type: "result", result: "APPROVE" })].join("\n"));
  const work = p.startShell('"$@" work --agent claude --review claude --ask > "$OUT/said"');
  const [, command] = await until(() => /approval of: make\n +agent-bus (.*)/.exec(p.lines("said").join("\n")));
  expect(p.lines("verdicts").join("")).toBe("");
  p.top(...command.split(" "));
  expect([await work.exited, p.lines("verdicts")]).toEqual([0, ["allow", "deny"]]);
});

test("--max-tokens stops each turn that passes it, and is said to be of no use where it is not", () => {
  const call = { type: "assistant", message: { id: "m", content: [], usage: { input_tokens: 900, output_tokens: 1 } } };
  const p = withClaude(`${print(call)}; ${gate("never")}`);
  expect(p.work("--agent", "claude", "--max-tokens", "500", "--attempts", "2").json.failed).toEqual(["a"]);
  expect(p.task("a")).toMatchObject({ attempts: 2, result: expect.stringContaining("limit of 500") });
  expect(p.workAsText("--max-tokens", "500").stdout).toContain("--max-tokens cannot stop it");
});

test("a task that waits for a usage limit goes on with the model that the next work names", async () => {
  const limit = print({ type: "result", is_error: true, result: "You have hit your usage limit" });
  const p = withClaude(`case "$*" in *--model?small*) ${DONE};; *) ${limit};; esac`);
  const work = p.startShell('exec "$@" work --agent claude --model large > "$OUT/said"');
  await until(() => p.lines("said").join().includes("rests for"));
  work.kill("SIGINT");
  await work.exited;
  const next = p.startWork(["--agent", "claude", "--model", "small"]);
  try {
    await until(() => p.lines("args").length === 2);
    expect(p.lines("args")[1]).toMatch(/--model.small/);
    expect((await next.done).json.done).toEqual(["a"]);
  } finally {
    next.kill("SIGKILL");
  }
});

test("with every agent at its limit it waits for the first reset", () => {
  const p = project();
  const limit = (time) => `echo "Usage limit. Try again in ${time}" >&2; exit 1`;
  p.plan({ a: `case $N in 1) ${limit("1h")};; 2) ${limit("1s")};; esac` });
  expect(p.work("--agent", "one", "--agent", "two", "--attempts", "1").json.done).toEqual(["a"]);
  expect(p.turns()).toEqual(["a one", "a two", "a two"]);
});

test("an agent whose limit outlasts each reset that it names is tried ever more rarely, until a turn completes", () => {
  const pool = new AgentPool();
  let now = 0;
  const waitAfterLimit = () => {
    const endedAt = new Date(now).toISOString();
    const wait = pool.noteLimit("one", { status: "failed", endedAt, resetsAt: endedAt }) - now;
    now += wait;
    return wait / 1_000;
  };
  expect(Array.from({ length: 11 }, waitAfterLimit)).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]);
  pool.noteCompleted("one");
  expect(waitAfterLimit()).toBe(2);
});

const signedOut = 'test -f "$OUT/$AGENT-in" || { echo "Not logged in" >&2; exit 1; }';

test("an agent that cannot sign in gets no further task, and costs no attempt", () => {
  const p = project();
  p.plan({ a: signedOut, b: { does: signedOut, after: ["a"] } });
  p.open("two-in");
  expect(p.work("--agent", "one", "--agent", "two", "--attempts", "1").status).toBe(0);
  expect(p.turns()).toEqual(["a one", "a two", "b two"]);
});

test("when no author or no reviewer can sign in it ends and says so, and goes on once they can", () => {
  const p = project();
  p.plan({ a: { does: `${signedOut}; touch a`, review: `${signedOut}; echo APPROVE` } });
  const work = () => p.work("--review", "critic", "--attempts", "1");
  for (const agent of ["one", "critic"]) {
    const stopped = { code: "agent_unavailable", message: expect.stringContaining(`${agent} cannot sign in`) };
    expect(work()).toMatchObject({ status: 1, json: { failed: [], waiting: ["a"], stopped } });
    p.open(`${agent}-in`);
  }
  expect([work().json.done, p.turns().length, p.commits()]).toEqual([["a"], 2, ["Do a"]]);
});
