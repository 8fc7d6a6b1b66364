import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../support/bus.ts";
import { bridge, ECHO, SH, script } from "./support.ts";

const GATED = "until [ -e go ]; do sleep 0.05; done; echo through";

test("run returns while the agent works, and a wait that runs out cancels nothing", () => {
  const agents = bridge();
  const { sessionId, status } = agents("run", "sh", GATED);
  expect(status).toBe("running");
  const early = agents.raw(["wait", sessionId, "--timeout", "50ms", "--json"]);
  expect([early.status, early.json.timedOut, early.json.sessions[0].terminal]).toEqual([124, true, false]);
  expect(agents.fails("send", sessionId, "more").code).toBe("run_busy");
  writeFileSync(join(agents.project, "go"), "");
  expect(agents.result(sessionId)).toMatchObject({ status: "completed", text: "through", exitCode: 0 });
});

test("wait --until any returns with the first, and status lists running runs first", () => {
  const agents = bridge();
  const slow = agents("run", "sh", GATED).sessionId;
  const quick = agents("run", "echo", "hi").sessionId;
  const { timedOut, sessions } = agents("wait", slow, quick, "--until", "any", "--timeout", "60s");
  expect([timedOut, ...sessions.map(({ status }) => status)]).toEqual([false, "running", "completed"]);
  expect(agents("status").sessions.map(({ sessionId }) => sessionId)).toEqual([slow, quick]);
  agents("cancel", slow);
});

test("a large prompt reaches the agent byte for byte, through no shell", () => {
  const agents = bridge();
  const prompt = `${"`touch x` $(touch x) 世界 🙂\r\n".repeat(40_000)}end`;
  const { result } = agents.raw(["run", "echo", "-", "--wait", "60s", "--json"], { input: prompt }).json;
  expect(result.text === prompt).toBe(true);
  expect(readdirSync(agents.project)).toEqual([]);
});

test("a prompt or model cannot become a flag", () => {
  const printer = {
    id: "args",
    command: { executable: "/bin/sh", args: ["-c", 'printf "[%s]" "$@"', "sh", "{prompt}", "{model}"] },
  };
  const agents = bridge({ descriptors: [printer] });
  expect(agents.finish("args", "--model", "m1", "--", "--yolo $& {model}").text).toBe("[ --yolo $& {model}][m1]");
  expect(agents.fails("run", "args", "hi", "--model", "--yolo").message).toContain('model "--yolo"');
  expect(agents.fails("status", "../../etc").code).toBe("unknown_run");
  const tooLong = agents.raw(["run", "args", "-", "--wait", "60s", "--json"], { input: "x".repeat(3_000_000) });
  expect(tooLong.json.result.error).toContain("too long for a command line");
});

test("a failure has its exit code and stderr, and run --wait exits 1", () => {
  const { status, json } = bridge().raw([
    "run",
    "sh",
    "echo partial; echo broken >&2; exit 3",
    "--wait",
    "60s",
    "--json",
  ]);
  expect(status).toBe(1);
  expect(json.result).toMatchObject({
    status: "failed",
    exitCode: 3,
    text: "partial",
    error: expect.stringContaining("broken"),
  });
});

test("output comes in pages that join up, across turns, and --follow prints it all", async () => {
  const agents = bridge();
  const { sessionId } = agents.finish("sh", "seq 1 150");
  expect(agents("send", sessionId, "seq 151 200", "--wait", "60s")).toMatchObject({
    resumed: false,
    status: "completed",
  });
  const seen = [];
  for (let page = { nextIndex: 0, moreEvents: 1 }; page.moreEvents > 0; seen.push(...page.messages)) {
    page = agents("output", sessionId, "--since", String(page.nextIndex), "--limit", "70");
  }
  expect(seen.map(({ index }) => index)).toEqual(seen.map((_, index) => index));
  expect(seen.filter(({ type }) => type === "text").map(({ text }) => Number(text))).toEqual(
    Array.from({ length: 200 }, (_, n) => n + 1),
  );
  expect(agents("output", sessionId, "--since", "9999")).toMatchObject({ messages: [], nextIndex: seen.length });
  const followed = (await agents.start("output", sessionId, "--follow").done).stdout.trim().split("\n");
  expect(followed.slice(0, -1).map((line) => JSON.parse(line))).toEqual(seen);
});

test("an agent's terminal escapes are shown as text", () => {
  const { stdout } = bridge().raw(["run", "sh", "printf '\\033[2Jhi'", "--wait", "60s"]);
  expect(stdout).toContain("\\x1b[2Jhi");
});

test("the cap holds across processes, refuses at once, and frees with each end", async () => {
  const agents = bridge({ maxConcurrent: 3 });
  const outcomes = await Promise.all(Array.from({ length: 10 }, () => agents.start("run", "sh", GATED).done));
  const started = outcomes.filter(({ status }) => status === 0).map(({ json }) => json.sessionId);
  expect(started).toHaveLength(3);
  expect(outcomes.filter(({ status }) => status !== 0).map(({ error }) => error.code)).toEqual(
    Array(7).fill("too_many_runs"),
  );
  agents("cancel", started[0]);
  expect(agents.finish("echo", "room").text).toBe("room");
  for (const id of started) agents("cancel", id);
});

test("of several sends at once, one starts a turn", async () => {
  const agents = bridge();
  const { sessionId } = agents.finish("sh", "true");
  const outcomes = await Promise.all(Array.from({ length: 5 }, () => agents.start("send", sessionId, GATED).done));
  expect(outcomes.filter(({ status }) => status === 0)).toHaveLength(1);
  agents("cancel", sessionId);
});

test("run-many refuses only the bad items, in a file as editors save it", () => {
  const agents = bridge();
  const items =
    '[{"agent":"echo","prompt":"a"},\r\n// typo\r\n{"agent":"ecko","prompt":"b"},{"agent":"echo"},7,{"agent":"ECHO","prompt":"c"},]';
  writeFileSync(join(agents.project, "runs.json"), `\uFEFF${items}`);
  const { status, json } = agents.raw(["run-many", "runs.json", "--json"]);
  const { runs, ...counts } = json;
  expect(status).toBe(1);
  expect(counts).toMatchObject({ requested: 5, started: 2, failed: 3 });
  expect([runs[1].error, runs[2].error]).toEqual([
    expect.stringContaining('Did you mean "echo"'),
    expect.stringContaining("prompt"),
  ]);
  expect([runs[0], runs[4]].map(({ sessionId }) => agents.result(sessionId).text)).toEqual(["a", "c"]);
  const many = agents.raw(["run-many", "-", "--json"], {
    input: JSON.stringify(Array(17).fill({ agent: "echo", prompt: "x" })),
  });
  expect(many.error.message).toContain("1 to 16");
});

test("a child inherits neither its parent's name nor its host session", () => {
  const secret = {
    AGENT_BUS_PEER: "web",
    CLAUDE_CODE_SESSION_ID: "s",
    CLAUDE_CODE_MESSAGING_TOKEN: "t",
    CODEX_THREAD_ID: "c",
  };
  const { sessionId, text } = bridge({}, { ...secret, ANTHROPIC_API_KEY: "kept" }).finish("sh", "env");
  for (const name of Object.keys(secret)) expect(text).not.toContain(name);
  expect(text.split("\n")).toEqual(expect.arrayContaining(["ANTHROPIC_API_KEY=kept", `AGENT_BUS_RUN=${sessionId}`]));
});

test("the store is private, keeps no prompt, and looking does not create it", () => {
  const agents = bridge();
  expect(agents("status")).toEqual({ sessions: [] });
  expect(existsSync(join(agents.home, "runs"))).toBe(false);
  const { sessionId } = agents.finish("sh", `true # ${"x".repeat(200)} the secret`);
  const folder = join(agents.home, "runs");
  for (const name of ["", ...readdirSync(folder, { recursive: true })]) {
    expect((statSync(join(folder, name), { throwIfNoEntry: false })?.mode ?? 0) & 0o077).toBe(0);
  }
  expect(readFileSync(join(folder, sessionId, "run.json"), "utf8")).not.toContain("the secret");
});

test("gc removes the runs that have ended, with or without a bus, and never a running one", () => {
  const agents = bridge();
  const gc = (...args) => run(agents.project, ["gc", "--json", ...args], { env: agents.env }).json.removed.runs;
  const running = agents("run", "sh", GATED).sessionId;
  const { sessionId } = agents.finish("echo", "old");
  expect([gc(), gc("--older-than", "0", "--dry-run"), gc("--older-than", "0")]).toEqual([0, 1, 1]);
  expect(agents.fails("status", sessionId).code).toBe("unknown_run");
  expect(agents("status").sessions).toMatchObject([{ sessionId: running, status: "running" }]);
  agents("cancel", running);
  run(agents.project, ["init"]);
  expect(gc("--older-than", "0")).toBe(1);
});

test("a line or a stream past its limit fails the run", () => {
  const flood = script("flood", "yes $(head -c 100000 /dev/zero | tr '\\0' x) >&2");
  const agents = bridge({ descriptors: [ECHO, SH, flood] });
  expect(agents.finish("sh", "tr '\\0' x < /dev/zero").error).toContain("16 MiB");
  expect(agents.finish("flood", "go").error).toContain("256 MiB");
});
