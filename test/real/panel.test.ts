// The panel in a real browser, with real agent CLIs behind it.
import { describe, expect } from "bun:test";
import { inBrowser, say, sees, startPanel, tidyUp } from "../panel/support.ts";
import { until } from "../support/bus.ts";
import { realBridge } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";

tidyUp();

async function panelOf(b) {
  await b.cli("init");
  return startPanel({ root: b.project }, { args: ["--no-open"], env: b.env });
}

const appears = (scope, text) => scope.getByText(text).first().waitFor({ timeout: 100_000 });

for (const host of ["claude", "gemini"])
  describe.if(wanted(host))(host, () => {
    inBrowser("a long answer is shown as the one document that the agent wrote", async () => {
      await using b = await realBridge(host);
      const code = Array.from({ length: 500 }, (_, line) => `const value${line} = ${line};`).join("\n");
      b.model.script({ text: `In pkg/__init__.py:\n\n\`\`\`js\n${code}\n\`\`\`\n\n**That is all.**` });
      const panel = await panelOf(b);
      const page = await panel.open(`runs/${(await b.agents("run", host, "Show the code")).sessionId}`);
      await appears(page.locator(".tag"), "completed");
      await sees(page.locator("strong"), "That is all.");
      await sees(page, "In pkg/__init__.py:");
      expect(await page.locator(".code pre").allTextContents()).toEqual([code]);
    });
  });

describe.if(wanted("claude"))("claude", () => {
  inBrowser("a wake whose login fails says so, and replies once it is retried", async () => {
    await using b = await realBridge("claude");
    b.env.CLAUDE_CODE_MAX_RETRIES = "0";
    b.model.otherwise = { status: 401 };
    const panel = await panelOf(b);
    await b.cli("wake", "api", "--agent", "claude");
    const page = await panel.open("direct/api");
    await say(page, "What is the limit?");
    await appears(page, "Open the run");
    await page.getByRole("link", { name: "Open the run" }).click();
    await sees(page, "Log in to the agent in a terminal");
    await sees(page.locator(".prompt"), "What is the limit?");

    await page.goBack();
    b.model.otherwise = { text: "It is 42." };
    await page.getByRole("button", { name: "Retry" }).click();
    await appears(page.getByRole("log"), "It is 42.");
    await until(async () => (await b.cli("status")).needs_you.length === 0);
    expect(b.model.requests.at(-1).text).toContain("What is the limit?");
  });
});
