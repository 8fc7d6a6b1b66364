import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { connect } from "../support/mcp.ts";
import { gate, team } from "./support.ts";

const names = (shell) => shell("list").participants.map(({ name }) => name);
const COMMIT = "git -c user.name=test -c user.email=test@example.invalid commit -qam";

test("a run is a participant until it ends; then its parent has one message and its holds are free", async () => {
  const { web, api, open } = team();
  web("hold", "mine.txt");
  api("hold", "theirs.txt");
  const script = `"$@" guard mine.txt && ! "$@" guard ../api/theirs.txt >/dev/null && "$@" hold a.txt >/dev/null; ${gate("go")}; echo All done`;
  const { sessionId: id, name } = web("agents", "run", "sh", script);
  expect([name, names(web)]).toEqual([id, ["api", "web", id]]);
  await until(() => web("holds").holds.some(({ holder }) => holder === id));
  expect(web.raw("guard", "a.txt").json.conflicts).toMatchObject([{ holder: id }]);
  open("go");
  web("agents", "wait", id);
  expect(web("recv").messages).toMatchObject([{ from: id, body: "All done", meta: { status: "completed" } }]);
  expect(web("holds").holds.map(({ holder }) => holder)).toEqual(["web", "api"]);
  expect(names(web)).toEqual(["api", "web"]);
  expect(web.raw("send", id, "-s", "x").error.message).toContain(`agents send ${id}`);
  expect(web("doctor").ok).toBe(true);
});

test("agents_wait returns when the run asks its parent, and again when it ends", async () => {
  const { web, env } = team();
  await using parent = await connect(web.cwd, [], { env });
  const prompt = '"$@" ask "$AGENT_BUS_PARENT" -s "Which port?" --wait 1m';
  const { sessionId: sessionIds } = await parent.call("agents_run", { agent: "sh", prompt });
  const { questions, timedOut } = await parent.call("agents_wait", { sessionIds, timeoutMs: 50_000 });
  expect([timedOut, questions[0].subject]).toEqual([false, "Which port?"]);
  await parent.call("answer", { request_id: questions[0].id, subject: "8081" });
  const { sessions } = await parent.call("agents_wait", { sessionIds, timeoutMs: 50_000 });
  expect(sessions[0].result.text).toContain("8081");
});

test("so does a wait in a shell", () => {
  const { web } = team();
  const { status, json } = web.raw("agents", "run", "sh", '"$@" ask web -s "Which?" --wait 1m', "--wait", "1m");
  expect([status, json.questions[0].subject]).toEqual([124, "Which?"]);
  web("answer", json.questions[0].id, "-s", "This one");
  expect(web("agents", "wait", json.sessionId).sessions[0].result.text).toContain("This one");
});

test("mail to a run outlasts it, and agents send brings it back to read that", async () => {
  const { web, api, open } = team();
  const { sessionId: id } = web("agents", "run", "sh", gate("go"));
  const ask = api("ask", id, "-s", "Still there?");
  open("go");
  expect(api.raw("wait", ask.id).json.notice.body).toContain("ended without an answer");
  expect(web.mail()[0].body).toContain("1 message unread");
  expect(web("show", ask.id).message.subject).toBe("Still there?");
  expect(web("search", "Still there").messages).toHaveLength(1);
  web("gc", "--older-than", "0");
  expect(web("show", ask.id).message.subject).toBe("Still there?");
});

test("agents send brings a run's participant back, reporting to the new sender", () => {
  const { web, api, path } = team();
  const { sessionId: id } = web("agents", "run", "sh", "true", "--wait", "1m");
  const { result } = api("agents", "send", id, '"$@" list', "--wait", "1m");
  expect(result.text).toContain(id);
  expect(api("recv").messages).toMatchObject([{ from: id }]);
  expect(readdirSync(path("participants")).sort()).toEqual(["api", "web"]);
});

test("the parent hears of a run that was cancelled, or whose supervisor was killed", async () => {
  const { web, home } = team();
  web("agents", "cancel", web("agents", "run", "sh", gate("never")).sessionId);
  expect(web.mail()).toMatchObject([{ meta: { status: "cancelled" } }]);
  const { sessionId: id } = web("agents", "run", "sh", `"$@" hold a.txt; ${gate("never")}`);
  await until(() => web("holds").holds.length === 1);
  process.kill(JSON.parse(readFileSync(join(home, "runs/active", id), "utf8")).supervisor.pid, "SIGKILL");
  expect(web.mail()).toMatchObject([{ from: id, meta: { status: "failed" } }]);
  expect([web("holds").holds, names(web)]).toEqual([[], ["api", "web"]]);
});

test("a run's report wakes a parent that has gone to sleep", async () => {
  const { web, prompts, asleep } = team({ bot: "echo thanks" });
  web("wake", "web", "--agent", "bot");
  web("agents", "run", "echo", "the result");
  await until(() => prompts().length === 1);
  await asleep("web");
  expect(prompts()[0]).toContain('"body":"the result"');
});

function repository() {
  const made = team();
  writeFileSync(join(made.web.cwd, "a.txt"), "one\n");
  commitAll(made.root);
  return made;
}

test("a run in a worktree is on the same bus, and its result names the branch and the changed files", () => {
  const { root, web, api } = repository();
  api("hold", "../web/held.txt");
  const script = `echo two > a.txt; ${COMMIT} Two; echo new > 'né w.txt'; "$@" guard held.txt; true`;
  const { sessionId: id, result } = web("agents", "run", "sh", script, "--worktree", "--wait", "1m");
  expect(result.text).toContain("held by api");
  expect(result.worktree).toMatchObject({
    branch: `agent-bus/${id}`,
    changedFiles: ["web/a.txt", "web/né w.txt"],
    uncommitted: true,
  });
  expect(web.mail()[0].body).toContain(`Branch agent-bus/${id}`);
  expect([readFileSync(join(web.cwd, "a.txt"), "utf8"), git(root, "status", "--porcelain")]).toEqual(["one\n", ""]);
  expect(web("agents", "send", id, "cat a.txt", "--wait", "1m").result.text).toContain("two");
});

test("gc removes a worktree only when all of its work is committed, and keeps the branch", () => {
  const { root, web } = repository();
  const finish = (script) => web("agents", "run", "sh", script, "--worktree", "--wait", "1m").result.worktree;
  writeFileSync(join(root, ".git/info/exclude"), "*.log\n", { flag: "a" });
  const scripts = ["true", `echo two > a.txt; ${COMMIT} Two`, "echo two > a.txt", "touch new.txt", "touch notes.log"];
  const worktrees = scripts.map(finish);
  web("gc", "--older-than", "0");
  expect(worktrees.map(({ path }) => existsSync(path))).toEqual([false, false, true, true, true]);
  const branches = git(root, "branch");
  expect(worktrees.map(({ branch }) => branches.includes(branch))).toEqual([false, true, true, true, true]);
});

test("a worktree needs a commit, and a refused run leaves none behind", () => {
  const { root, web, open } = team({}, { agents: { maxConcurrent: 1 } });
  const refusal = () => web.raw("agents", "run", "sh", "true", "--worktree").error.message;
  expect(refusal()).toContain("no git repository");
  git(root, "init", "-q");
  expect(refusal()).toContain("Commit once first");
  rmSync(join(root, ".git"), { recursive: true });
  commitAll(root);
  const { sessionId } = web("agents", "run", "sh", gate("go"));
  expect(refusal()).toContain("maxConcurrent");
  expect([git(root, "branch").trim(), names(web).length]).toEqual(["* main", 3]);
  open("go");
  web("agents", "wait", sessionId);
});
