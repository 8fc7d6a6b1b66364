import { expect } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { script } from "../agents/support.ts";
import { dealWith, office, WANTS_APPROVAL } from "../status/support.ts";
import { until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { click, inBrowser, say, sees, startPanel, tidyUp } from "./support.ts";

tidyUp();

const open = async (o, view, options) => (await startPanel(o, { args: ["--no-open"], env: o.env })).open(view, options);
const card = (page, name) => page.getByRole("article", { name });

inBrowser("what needs the person is counted in the title, and dealt with in place", async () => {
  const o = office({}, "web");
  commitAll(o.root);
  const asked = o.as("web")("ask", "user", "Plan A or B?", "-b", "B needs no downtime.");
  o.as("web")("task", "add", "Parse");
  o.as("web")("task", "take");
  o.as("web")("task", "fail", "t1", "-m", "No grammar");
  o.person("agents", "run", "sh", "echo new >file", "--worktree", "--wait", "60s");
  const [yes, no] = ["make", "rm -rf <b>"].map(
    (command) => o.person("agents", "run", "fake-claude", WANTS_APPROVAL(command), "--ask").sessionId,
  );
  const page = await open(o);
  const dialog = page.getByRole("dialog");
  await until(async () => (await page.title()).startsWith("(5) "));

  await sees(card(page, no), "rm -rf <b>");
  await sees(card(page, no), "fake-claude · ");
  await sees(page.getByRole("listitem").filter({ hasText: no }), "waiting for you");
  await click(card(page, yes), "Approve");
  await click(card(page, no), "Deny");
  await click(dialog, "Deny");
  await sees(card(page, "Asks you"), "B needs no downtime.");
  await say(card(page, "Asks you"), "B");
  await click(card(page, "t1"), "Retry");
  await click(dialog, "Reopen");
  await click(card(page, "Not landed"), "Land");
  await click(dialog, "Land");
  await sees(page, "Nothing needs you.");
  expect(o.needs()).toEqual([]);
  expect(o.as("web")("wait", asked.id, "--timeout", "30s").answer.subject).toBe("B");
  const said = (id) => o.raw(".", ["agents", "output", id]).stdout;
  expect([said(yes), said(no)]).toEqual([
    expect.stringContaining("was approved"),
    expect.stringContaining("was denied"),
  ]);
});

inBrowser("Stop and Resume are on every view, and a double click stops nothing", async () => {
  const o = office({}, "web");
  const { sessionId } = o.person("agents", "run", "sh", "sleep 100");
  const page = await open(o, "holds", { viewport: { width: 340, height: 600 } });
  await page.getByRole("button", { name: "Stop" }).dblclick();
  expect(o.person("status").paused).toBe(false);
  await click(page.getByRole("dialog"), "Stop");
  await click(page.getByRole("main"), "Resume");
  expect(o.person("status")).toMatchObject({ paused: true, runs: [{ sessionId, status: "cancelled" }] });
  await click(page.getByRole("dialog"), "Resume");
  await until(() => !o.person("status").paused);
});

inBrowser("a failed wake shows its reason and its run in the chat, and is retried there", async () => {
  const flaky = script(
    "flaky",
    'cat >/dev/null; [ -e mended ] || { echo "The model is offline" >&2; exit 1; }; echo Back again',
  );
  const o = office({ agents: { descriptors: [flaky] } }, "web");
  o.person("wake", "web", "--agent", "flaky");
  const page = await open(o, "direct/web");
  await say(page, "Hello");
  await sees(card(page, "Failed: web"), "The model is offline");
  await page.getByRole("link", { name: "Open the run" }).click();
  await sees(page, "Mail for web started this run.");
  await sees(page.locator(".prompt"), "Hello");
  await page.goBack();
  writeFileSync(join(o.web.cwd, "mended"), "");
  await click(page, "Retry");
  await sees(page.getByRole("log"), "Back again");
});

inBrowser("a wake that waits for a slot starts when the limit is raised", async () => {
  const descriptors = [script("slow", "sleep 100"), script("quick", "cat >/dev/null; echo Here")];
  const o = office({ agents: { descriptors, maxConcurrent: 1, graceMs: 100 } }, "web");
  o.person("agents", "run", "slow", "Wait");
  o.person("wake", "web", "--agent", "quick");
  o.person("send", "web", "Hello", "--peer", "user");
  const page = await open(o, "settings");
  await say(page.getByRole("form", { name: "maxConcurrent" }), "2");
  expect(o.person("recv", "--wait", "30s", "--peer", "user").messages).toMatchObject([{ from: "web" }]);
  o.person("stop");
});

inBrowser("the browser tells of a new need once, when asked to", async () => {
  const o = office({}, "web");
  const page = await open(o);
  // A headless browser shows no notices, and always has the focus.
  await page.evaluate(() => {
    window.shown = [];
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(_, { body }) {
        window.shown.push(body);
      }
    };
    document.hasFocus = () => false;
  });
  await sees(page, "Nothing needs you.");
  await click(page, "Notify me");
  for (const subject of ["First", "Second"]) {
    o.as("web")("ask", "user", subject);
    await sees(page, subject);
  }
  await until(() => page.evaluate(() => window.shown.length >= 2));
  expect(await page.evaluate(() => window.shown)).toEqual(["web: First", "web: Second"]);
});

inBrowser("the plot has dollars, totals and the budget's line", async () => {
  const o = office({ budget: { usdPerDay: 2 } });
  const result = {
    type: "result",
    result: "ok",
    total_cost_usd: 0.5,
    usage: { input_tokens: 1_000, output_tokens: 500 },
  };
  o.person("agents", "run", "fake-claude", JSON.stringify([result]), "--wait", "60s");
  const page = await open(o, "runs");
  await sees(page, "In all: 1.5K tokens · $0.50");
  await sees(page, "Last 24 hours: $0.50 of $2.00");
  expect(await page.locator(".budget").evaluate(({ style }) => style.bottom)).toBe("100%");
  expect(await page.locator(".bars i").evaluate(({ style }) => style.height)).toBe("25%");
});

inBrowser("a button that acts at once waits when something above it grows", async () => {
  const o = office({}, "web");
  o.person("agents", "run", "fake-claude", WANTS_APPROVAL("make"), "--ask");
  const page = await open(o);
  const approve = page.getByRole("button", { name: "Approve" });
  await until(() => approve.isEnabled());
  const isHeldBack = await approve.evaluate(async (button) => {
    button.closest("article").style.marginTop = "200px";
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    return button.disabled;
  });
  expect(isHeldBack).toBe(true);
  o.person("stop");
});

inBrowser("a run's whole prompt and its diff come after a request for them has failed", async () => {
  const o = office({});
  commitAll(o.root);
  const prompt = `echo added >file # ${"padding ".repeat(40)}the end`;
  const { sessionId } = o.person("agents", "run", "sh", prompt, "--worktree", "--wait", "60s");
  const page = await open(o, "holds");
  for (const name of ["texts", "diff"])
    await page.route(`**/api/agents/${name}`, (route) => route.abort(), { times: 1 });
  await page.evaluate((id) => location.assign(`#/runs/${id}`), sessionId);
  await sees(page.locator(".prompt"), "the end");
  await click(page, "Retry");
  await sees(page, "+added");
});

inBrowser("a panel that an agent started offers no approval, resume or setting, and says why", async () => {
  const o = office({}, "web");
  o.person("agents", "run", "fake-claude", WANTS_APPROVAL("make"), "--ask");
  const env = { ...o.env, CLAUDE_CODE_SESSION_ID: "s1" };
  const page = await (await startPanel(o, { args: ["--no-open"], env, cwd: o.web.cwd })).open();
  await sees(card(page, "Wants approval"), "An agent started this panel");
  await page.getByRole("link", { name: "Settings" }).click();
  expect(await page.getByRole("form", { name: "deniedCwd" }).getByRole("textbox").isDisabled()).toBe(true);
  o.person("stop");
  expect(await page.getByRole("button", { name: "Resume" }).isDisabled()).toBe(true);
});

inBrowser("home says that the bus is paused, and its command to merge works from any folder", async () => {
  const o = office({ agents: { descriptors: [script("coder", "cat >/dev/null; echo new >file")] } });
  commitAll(o.root);
  o.person("task", "add", "Parse");
  o.person("work", "--agent", "coder");
  o.person("stop");
  const page = await open(o);
  await sees(page, "Paused. Nothing starts an agent until you resume");
  dealWith(o, { next: await card(page, "Not landed").locator("pre").innerText() }, o.home);
  await sees(page, "Nothing needs you.");
});
