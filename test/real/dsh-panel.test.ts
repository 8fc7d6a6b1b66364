import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/bus.ts";
import { realDsh, screenshot, toolResults } from "./support/dsh.ts";
import { wanted } from "./support/install.ts";

const real = test.if(wanted("dsh"));

real(
  "in the panel inside DSH, a stored session replies with its history, and a workspace through headless DSH",
  async () => {
    await using dsh = await realDsh();
    const first = await dsh.web();
    await first.workspace(join(dsh.project, "api"));
    const sessionId = await first.session(await first.workspace(dsh.project));
    await first.api("session.rename", { sessionId, title: "Release planning" });
    await first.turn(sessionId, "We release on Thursday.");
    await first.stop();

    const web = await dsh.web();
    const page = await web.page();
    await page.getByRole("button", { name: "Agent chat" }).click();
    const panel = page.frameLocator("iframe");
    await panel.getByRole("main").getByRole("button", { name: "New group" }).click();
    await panel.getByLabel("Name").fill("release");
    await panel.getByRole("button", { name: "Create" }).click();
    await panel.getByRole("button", { name: "Add members" }).first().click();
    const offer = (text) => panel.getByRole("dialog").getByRole("listitem").filter({ hasText: text });
    await until(async () => (await offer("./api").getByRole("combobox").inputValue()) === "dsh");
    await screenshot(page, "members");
    for (const text of ["Release planning", "./api"]) {
      await offer(text).getByRole("button", { name: /^Add/ }).click();
      await offer(text).getByText("Member", { exact: true }).waitFor();
    }
    await page.keyboard.press("Escape");
    expect((await dsh.cli("wake")).bindings).toMatchObject([{ name: "api", agent: "dsh", permission: "read-only" }]);

    expect((await dsh.cli("list")).participants.map(({ role }) => role)).toContain("Release planning");

    dsh.model.otherwise = (request) => {
      if (request.tools.includes("mcp__agent-bus__recv"))
        return { text: `The API is ready; I am ${/policy: ([\w-]+)/.exec(request.text)[1]}.` };
      const day = /We release on (\w+)/.exec(request.text)?.[1];
      const announce = { tool: "announce", input: { to: "#release", subject: `As we said: ${day}.` } };
      return [{ tool: "recv", input: {} }, announce][toolResults(request).length] ?? { text: "Replied." };
    };
    await panel.getByRole("textbox", { name: "Message #release" }).fill("When do we release, and is the API ready?");
    await page.keyboard.press("Enter");
    await panel.getByText("As we said: Thursday.").waitFor();
    await panel.getByText("The API is ready; I am read-only.").first().waitFor();
    await screenshot(page, "chat");

    await page.getByRole("treeitem", { name: "Release planning" }).click();
    await page.locator("iframe").waitFor({ state: "detached" });
    await page.getByText("Replied.").first().waitFor();
    await screenshot(page, "woken");
  },
);

real("the smoke command, a workspace with no bus, and the settings page", async () => {
  await using dsh = await realDsh();
  const web = await dsh.web();
  const fresh = join(dsh.dir, "fresh");
  await web.workspace(fresh);
  const page = await web.page();
  await page.getByPlaceholder("Describe what you want to build").fill("/agents-bridge-hello 世界");
  await page.keyboard.press("Enter");
  await page.getByText("agents-bridge is alive: hello 世界. Tools agents_probe/agents_run/").waitFor();
  await screenshot(page, "hello");
  await page.getByRole("status").getByRole("button", { name: "Close" }).click();

  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("button", { name: "agent-bus" }).click();
  const setting = page.frameLocator("iframe").getByRole("form", { name: "maxConcurrent" });
  await setting.getByRole("textbox").fill("7");
  await setting.getByRole("button", { name: "Save" }).click();
  await setting.getByText("Saved").waitFor();
  await screenshot(page, "settings");
  expect(JSON.parse(readFileSync(join(dsh.env.AGENT_BUS_HOME, "config.json"), "utf8")).agents.maxConcurrent).toBe(7);
  await page.reload();

  await page.getByRole("button", { name: "Agent chat" }).click();
  await page.getByText("This workspace is not on a bus yet.").waitFor();
  await screenshot(page, "no-bus");
  expect(existsSync(join(fresh, "bus.json"))).toBe(false);
  await page.getByRole("button", { name: "Make a bus here" }).click();
  await page.frameLocator("iframe").getByText("Nothing needs you.").waitFor();
  const url = new URL(await page.locator("iframe").getAttribute("src"));
  await page.getByRole("button", { name: "Agent chat" }).click();

  // The panel's address holds its token, so DSH must give it to no other page.
  const ask = (origin) =>
    fetch(`${web.url}/agent-bus/open`, {
      method: "POST",
      headers: { origin, "content-type": "application/json" },
      body: JSON.stringify({
        type: "client-request",
        rpcId: "1",
        method: "open",
        payload: { origin: web.url, folder: fresh, sessions: [] },
      }),
    });
  expect(await (await ask(web.url)).text()).toContain(url.searchParams.get("token"));
  expect((await ask("https://example.com")).status).toBe(403);

  await web.stop();
  await until(() =>
    fetch(url).then(
      () => false,
      () => true,
    ),
  );
});

real("the panel follows DSH's language and theme, and fits a narrow window", async () => {
  await using dsh = await realDsh();
  await dsh.cli("group", "create", "team");
  const web = await dsh.web();
  await web.workspace(dsh.project);
  const page = await web.page({ locale: "zh-CN", colorScheme: "dark", viewport: { width: 560, height: 760 } });
  await page.getByRole("button", { name: "智能体群聊" }).click();
  await page.frameLocator("iframe").getByRole("heading", { name: "首页" }).waitFor();
  expect(await page.locator("iframe").getAttribute("src")).toEndWith("&lang=zh&theme=dark");
  const { x, width } = await page.locator("iframe").boundingBox();
  expect([x >= 56, x + width <= 560]).toEqual([true, true]);
  await screenshot(page, "narrow");
});
