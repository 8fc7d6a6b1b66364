import { expect, test } from "bun:test";
import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDisk } from "../../src/disk/disk.ts";
import { spentInLastDay } from "../../src/runs/spending.ts";
import { until } from "../support/bus.ts";
import { gate, team } from "./support.ts";

const HOUR_MS = 3_600_000;
const call = (id) => ({
  type: "assistant",
  message: { id, content: [], usage: { input_tokens: 400, output_tokens: 1 } },
});
const RESULT = { type: "result", result: "done", usage: { input_tokens: 800, output_tokens: 200 } };

/** A team whose `claude` makes two calls to its model, at 1,000 tokens and 25 cents a turn. `$OUT/slow` stops it after them. */
function teamThatSpends(budget = {}) {
  const made = team({}, { budget });
  const program = join(made.home, "claude");
  const frames = [{ type: "system", subtype: "init", session_id: "s1" }, call("a"), call("a"), call("b")];
  writeFileSync(
    program,
    `#!/bin/sh
${frames.map((frame) => `echo '${JSON.stringify(frame)}'`).join("\n")}
if [ -e "$OUT/slow" ]; then ${gate("never")}; fi
case " $* " in *" --resume"*) usd=0.5;; *) usd=0.25;; esac
echo '${JSON.stringify(RESULT).slice(0, -1)},"total_cost_usd":'$usd'}'
cat >/dev/null`,
  );
  chmodSync(program, 0o755);
  const config = JSON.parse(readFileSync(made.config, "utf8"));
  config.agents.overrides = { claude: { command: { executable: program } } };
  writeFileSync(made.config, JSON.stringify(config));
  const turn = (...flags) => made.top.raw("agents", "run", "claude", "x", "--wait", "60s", ...flags);
  return { ...made, turn, summary: (...flags) => made.top("agents", "usage", ...flags).summary };
}

function addToLedger(home, at, line) {
  mkdirSync(join(home, "runs/spending"), { recursive: true });
  const file = join(home, "runs/spending", `${new Date(at).toISOString().slice(0, 10)}.jsonl`);
  appendFileSync(file, typeof line === "string" ? line : `${JSON.stringify({ at, run: "run-00000000", ...line })}\n`);
}

test.each([
  ["tokensPerDay", 1_500, "2000 tokens"],
  ["usdPerDay", 0.5, "$0.50"],
])("past budget.%s no turn starts, whatever gc has removed", (key, cap, spent) => {
  const { top, turn, summary } = teamThatSpends({ [key]: cap });
  const { sessionId } = turn().json;
  expect(top("agents", "send", sessionId, "more", "--wait", "60s").status).toBe("completed");
  expect(top("agents", "usage").sessions).toMatchObject([{ totalTokens: 2_000, usd: 0.5, usageReported: true }]);
  expect(top.raw("agents", "send", sessionId, "more").error.code).toBe("over_budget");
  expect(top("gc", "--older-than", "0s").removed.runs).toBe(1);
  const { error } = turn();
  expect(error.code).toBe("over_budget");
  expect(error.message).toContain(`${spent} in the last 24 hours, and the limit (budget.${key})`);
  expect(summary()).toMatchObject({ sessions: 0, totalTokens: 2_000, usd: 0.5 });
});

test("a wake past the budget tells its sender and keeps the mail, and wake shows the one total", async () => {
  const { top, web, api, asleep, summary } = teamThatSpends({ tokensPerDay: 1_000 });
  web("wake", "api", "--agent", "claude");
  web("ask", "api", "-s", "one", "--wait", "60s");
  await asleep("api");
  const { notice, delivery } = web.raw("ask", "api", "-s", "two", "--wait", "60s").json;
  expect([notice.meta.notice, delivery]).toEqual(["limit", expect.stringContaining("budget.tokensPerDay")]);
  expect([web("wake").bindings[0].tokens, summary().totalTokens]).toEqual([1_000, 1_000]);
  await asleep("api");
  expect(top("status").needs_you).toMatchObject([{ kind: "limit", who: "budget" }]);
  expect(api("recv", "--keep").messages).toMatchObject([{ subject: "two" }]);
});

test("mail that the budget held back wakes its recipient once there is room", async () => {
  const { top, web, config, asleep, path } = teamThatSpends({ tokensPerDay: 0 });
  web("wake", "api", "--agent", "claude");
  const { id } = web("ask", "api", "-s", "one");
  await asleep("api");
  top("list");
  expect([existsSync(path("wake/due/api")), web("wake").bindings[0].runs]).toEqual([false, 0]);
  writeFileSync(config, readFileSync(config, "utf8").replace('"tokensPerDay":0', '"tokensPerDay":5000'));
  top("list");
  await until(() => web("pending").from_me.length === 0);
  expect(web("wait", id).answer.body).toBe("done");
  await asleep("api");
  expect([top("status").needs_you, existsSync(path("wake/held/api"))]).toEqual([[], false]);
});

test("what was reported before a supervisor died still counts", async () => {
  const { top, home, open, turn, summary } = teamThatSpends({ tokensPerDay: 800 });
  open("slow");
  const { sessionId } = top("agents", "run", "claude", "x");
  await until(() => summary().totalTokens === 802);
  process.kill(JSON.parse(readFileSync(join(home, "runs/active", sessionId), "utf8")).supervisor.pid, "SIGKILL");
  expect(top.raw("agents", "wait", sessionId).json.sessions[0].status).toBe("failed");
  expect(top("agents", "usage", sessionId).sessions).toMatchObject([{ totalTokens: 802, usageReported: false }]);
  expect(turn().error.code).toBe("over_budget");
});

test("only the last 24 hours count, and a line that was cut short costs no other", () => {
  const { home, turn, summary } = teamThatSpends({ tokensPerDay: 5_000 });
  addToLedger(home, Date.now() - 25 * HOUR_MS, { usage: { inputTokens: 1_000_000 }, usd: 9 });
  addToLedger(home, Date.now() - 23 * HOUR_MS, { usage: { inputTokens: 4_500 } });
  addToLedger(home, Date.now(), '{"at":17');
  expect(turn().status).toBe(0);
  expect(spentInLastDay(openDisk(join(home, "runs"), {}))).toEqual({ tokens: 5_500, usd: 0.25 });
  expect([summary("--since", "1h").totalTokens, summary().totalTokens]).toEqual([1_000, 1_005_500]);
  expect(turn().error.message).toMatch(/Wait (59|60) min|Wait 1 h/);
});

test("gc removes days of spending after 90, and a binding keeps its total", () => {
  const { top, root, home, summary } = teamThatSpends();
  top("wake", "api", "--agent", "claude");
  for (const days of [100, 80])
    addToLedger(home, Date.now() - days * 24 * HOUR_MS, { bus: root, wokenAs: "api", usage: { inputTokens: days } });
  expect(top("gc", "--older-than", "0s").removed.spending).toBe(1);
  expect([summary().totalTokens, top("wake").bindings[0].tokens]).toEqual([80, 180]);
});

test("--max-tokens stops a turn that passes it, in a run and in a wake", async () => {
  const { web, open, turn, asleep } = teamThatSpends();
  // The turn is over by the time that its last report passes this.
  expect(turn("--max-tokens", "900").json.status).toBe("completed");
  open("slow");
  const { json, status } = turn("--max-tokens", "500");
  expect([status, json.status, json.result.cause]).toEqual([1, "failed", "max_tokens"]);
  expect(json.result.usage.inputTokens).toBe(800);
  expect(web("wake", "api", "--agent", "claude", "--max-tokens", "500").bindings).toMatchObject([{ maxTokens: 500 }]);
  expect(web.raw("ask", "api", "-s", "x", "--wait", "60s").json.notice.body).toContain("limit of 500");
  await asleep("api");
});

test("an agent that reports nothing as it goes is said to be beyond --max-tokens, and has no dollars", () => {
  const { top, summary } = teamThatSpends();
  expect(top("agents", "run", "sh", "true", "--max-tokens", "5", "--wait", "60s").note).toContain("cannot stop it");
  expect(summary()).not.toHaveProperty("usd");
  expect(top.raw("agents", "run", "sh", "true", "--max-tokens", "0").error.code).toBe("invalid_input");
});
