import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDisk } from "../../src/disk/disk.ts";
import { waitingApprovals } from "../../src/runs/approvals.ts";
import { Permits } from "../../src/runs/supervisor/permits.ts";
import { environment, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { bridge, SH, script, standIn } from "./support.ts";

const NESTED = script("nested", 'unset AGENT_BUS_RUN; eval "\\"\\$@\\" $(cat)" 2>&1');
const descriptors = [SH, NESTED, ...["claude", "codex", "acp"].map((family) => standIn(family))];
const asks = (command, tool_name = "Bash") => ({
  type: "control_request",
  request_id: command,
  request: { subtype: "can_use_tool", tool_name, input: { command } },
});
const DONE = { type: "result", result: "done" };
const wanting = (...commands) => JSON.stringify([...commands.flatMap((command) => [asks(command), "listen"]), DONE]);

function team(projects = () => ({})) {
  const agents = bridge({ descriptors });
  const config = { agents: { descriptors, graceMs: 300 }, projects: projects(agents.project) };
  writeFileSync(join(agents.home, "config.json"), JSON.stringify(config));
  const heard = (folder = agents.project) =>
    readFileSync(join(folder, "heard.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const list = () => waitingApprovals(openDisk(join(agents.home, "runs")));
  return Object.assign(agents, {
    heard,
    list,
    verdicts: (folder) => heard(folder).map(({ response }) => response.response.behavior),
    waitsFor: (text) => until(() => list().find((approval) => approval.text === text)),
  });
}

test("--allow covers that command and nothing that merely contains it, and without --ask nothing waits", () => {
  const agents = team();
  const others = [
    "npm test; rm -rf x",
    "npm test && x",
    "npm test\nx",
    "npm test $(x)",
    "npm test -- x",
    "X=1 npm test",
  ];
  const prompt = wanting("npm test", " make\n", ...others);
  const { sessionId } = agents.finish("fake-claude", prompt, "--allow", "npm test", "--allow", "make");
  expect(agents.verdicts()).toEqual(["allow", "allow", ...others.map(() => "deny")]);
  expect(agents.heard()[2].response.response.message).toContain('["npm test","make"]');
  const again = JSON.stringify([asks("make"), "listen", asks("make", "mcp__other__run"), "listen", DONE]);
  agents("send", sessionId, again, "--wait", "60s");
  agents.finish("fake-claude", wanting("make"));
  expect(agents.verdicts().slice(-3)).toEqual(["allow", "deny", "deny"]);
});

test("over ACP a command is taken from a call's input, never from its title", () => {
  const agents = team();
  const calls = [{ rawInput: { command: "npm test" } }, {}, { rawInput: { command: "rm -rf x" } }];
  const steps = calls.flatMap((call, n) => [
    { toolCall: { toolCallId: `t${n}`, kind: "execute", title: "npm test", ...call } },
    "listen",
  ]);
  agents.finish("fake-acp", JSON.stringify([...steps, { result: { stopReason: "end_turn" } }]), "--allow", "npm test");
  expect(agents.heard().map(({ result }) => result.outcome.optionId)).toEqual([
    "allow_once",
    "reject_once",
    "reject_once",
  ]);
});

test("the flags are refused where they would not hold", () => {
  const agents = team();
  expect(agents.fails("run", "fake-codex", "go", "--allow", "make").message).toContain("cannot be enforced");
  expect(agents.fails("run", "sh", "true", "--ask").message).toContain("cannot be enforced");
  expect(agents.fails("run", "fake-claude", "go", "--ask", "--permission", "read-only").message).toContain("edit");
  expect(agents.fails("run", "fake-claude", "go", "--allow", " ").message).toContain("is empty");
});

test("the config allows commands in its project only, for a run that may edit, and bars no other agent", () => {
  const agents = team((project) => ({ [project]: { allow: ["make"] }, [join(project, "vendor")]: { allow: [] } }));
  const folders = [join(agents.project, "sub"), join(agents.project, "vendor"), `${agents.project}-other`];
  for (const cwd of folders) {
    mkdirSync(cwd);
    agents.finish("fake-claude", wanting("make"), "--cwd", cwd);
  }
  expect(folders.flatMap(agents.verdicts)).toEqual(["allow", "deny", "deny"]);
  agents.finish("fake-claude", wanting("make"), "--permission", "read-only");
  expect(agents.verdicts()).toEqual(["deny"]);
  expect(agents.finish("sh", "true").status).toBe("completed");
});

test("a request waits, shown exactly, for approve or deny, and each decides it once", async () => {
  const agents = team((project) => ({ [project]: { ask: true } }));
  const prompt = wanting("echo a\u001b[2K\nrm -rf x", "second");
  const { sessionId } = agents("run", "fake-claude", prompt);
  const first = await agents.waitsFor("echo a\\x1b[2K\\nrm -rf x");
  expect(agents.raw(["status"]).stdout).toContain(`${first.text}\n  To allow it once: ${first.next}`);
  expect(agents.raw(["wait", sessionId, "--timeout", "0", "--json"]).json.sessions[0].approval.id).toBe(first.id);
  expect(agents("approve", sessionId)).toMatchObject({ approved: true, command: "echo a\u001b[2K\nrm -rf x" });
  await agents.waitsFor("second");
  expect(agents.fails("approve", sessionId, "--request", first.id).message).toContain("now wants: second");
  expect(agents("deny", sessionId, "-m", "Not today.")).toMatchObject({ approved: false, command: "second" });
  expect(agents.result(sessionId).status).toBe("completed");
  expect(agents.verdicts()).toEqual(["allow", "deny"]);
  expect(agents.heard()[1].response.response.message).toContain("Not today.");
  expect(agents.fails("approve", sessionId).code).toBe("no_approval");
});

test("requests made together wait one by one, a withdrawn one gives way, and waiting is not idleness", async () => {
  const agents = team();
  const withdraw = { type: "control_cancel_request", request_id: "one" };
  const steps = [asks("one"), asks("two"), asks("three"), { sleep: 100 }, withdraw, "listen", "listen", DONE];
  const { sessionId } = agents("run", "fake-claude", JSON.stringify(steps), "--ask", "--idle-timeout", "2s");
  const { since } = await agents.waitsFor("two");
  await until(() => Date.now() - Date.parse(since) > 3_000);
  agents("deny", sessionId);
  await agents.waitsFor("three");
  agents("approve", sessionId);
  expect(agents.result(sessionId).status).toBe("completed");
  expect(agents.verdicts()).toEqual(["deny", "allow"]);
});

test("a request goes when its run is cancelled or its supervisor is killed", async () => {
  const agents = team();
  for (const end of [(id) => agents("cancel", id), (id) => process.kill(agents.supervisorOf(id), "SIGKILL")]) {
    const { sessionId } = agents("run", "fake-claude", wanting("make"), "--ask");
    await agents.waitsFor("make");
    end(sessionId);
    await until(() => agents.list().length === 0);
    expect(agents.fails("approve", sessionId).code).toBe("no_approval");
    expect(readdirSync(join(agents.home, "runs/approvals"))).toEqual([]);
  }
});

test("a request that nobody decides in time is denied", async () => {
  const store = openDisk(scratch(), { durable: false });
  const permits = new Permits(store, { id: "run-00000000", permission: "edit" }, { ask: true }, () => {}, 20);
  expect(await permits.whyRefused({ tool: "Bash", command: "make" })).toContain("Nobody approved it");
  expect(readdirSync(join(store.dir, "approvals"))).toEqual([]);
});

test("no session or run approves, and no run gives --allow", async () => {
  const agents = team();
  const { sessionId } = agents("run", "fake-claude", wanting("make"), "--ask");
  const { expiresAt, since } = await agents.waitsFor("make");
  expect(Date.parse(expiresAt) - Date.parse(since)).toBe(600_000);
  const inSession = agents.raw(["approve", sessionId, "--json"], { env: { CLAUDE_CODE_SESSION_ID: "s" } });
  expect(inSession.error.code).toBe("not_allowed");
  expect(agents.finish("nested", `agents approve ${sessionId}`).text).toContain("may not approve");
  expect(agents.finish("nested", "agents run fake-claude go --allow make").text).toContain("may not give --allow");
  expect(agents.list()).toHaveLength(1);
  agents("cancel", sessionId);
});

test("a wake runs with the flags that it was granted with", async () => {
  const agents = team();
  const frames = [asks("make"), asks("deploy")].map((frame) => `echo '${JSON.stringify(frame)}'; read -r reply`);
  const text = `read -r _; read -r _; ${frames.map((each) => `${each}; echo "$reply" >> heard.jsonl`).join("; ")}`;
  agents.configure({ descriptors: [script("sleeper", text, { family: "claude" })] });
  const bus = (...args) => run(agents.project, ["--json", ...args], { env: agents.env });
  const grant = ["wake", "api", "--agent", "sleeper", "--allow", "make", "--ask"];
  bus("init");
  bus("join", "web");
  expect(bus(...grant).error.message).toContain("--permission edit");
  expect(bus(...grant, "--permission", "edit").json.bindings).toMatchObject([{ allow: ["make"], ask: true }]);
  bus("send", "api", "-s", "go", "--peer", "web");
  const { sessionId, wokenAs, bus: root } = await agents.waitsFor("deploy");
  expect([wokenAs, root]).toEqual(["api", agents.project]);
  agents("deny", sessionId);
  agents.result(sessionId);
  expect(agents.verdicts()).toEqual(["allow", "deny"]);
});

test("a project's settings hold in its git worktrees, and not in a folder that only claims to be one", () => {
  const agents = team((project) => ({ [project]: { allow: ["make"] } }));
  const [linked, claimed] = [join(agents.dir, "linked"), join(agents.dir, "claimed")];
  const git = (...args) => execFileSync("git", args, { cwd: agents.project, env: environment() });
  git("init", "-q");
  git("-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-q", "--allow-empty", "-m", "one");
  git("worktree", "add", "-q", linked);
  mkdirSync(claimed);
  writeFileSync(join(claimed, ".git"), readFileSync(join(linked, ".git")));
  for (const cwd of [linked, claimed]) agents.finish("fake-claude", wanting("make"), "--cwd", cwd);
  expect([linked, claimed].flatMap(agents.verdicts)).toEqual(["allow", "deny"]);
});

test("no tool gives --allow or approves", async () => {
  const agents = team();
  await using mcp = await connect(agents.project, [], { env: agents.env });
  const runs = [{ agent: "fake-claude", prompt: wanting("make"), allow: ["make"] }];
  expect((await mcp.call("agents_run_many", { runs })).runs[0].error).toContain("may not give --allow");
  expect(await mcp.fails("agents_run", runs[0])).toContain('"allow"');
  expect((await mcp.client.listTools()).tools.filter(({ name }) => name.includes("approve"))).toEqual([]);
});
