import { expect } from "bun:test";
import { announce } from "../../src/bus/mail/send.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { newBus, until } from "../support/bus.ts";
import { click, inBrowser, say, scrollToTop, sees, startPanel, tidyUp, withTeam } from "./support.ts";

tidyUp();

function flood(bus, from, to, count, subject = (index) => `Number ${index}`) {
  const opened = openBus(bus.root);
  for (let index = 0; index < count; index++) announce(opened, from, to, { subject: subject(index) });
}

inBrowser("search finds words that are apart, marks them, covers boards and can be continued", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  bus.web(
    "send",
    "#team",
    "-s",
    "Notes",
    "-b",
    `${"Before. ".repeat(500)}The schema has a new index.${" After.".repeat(500)}`,
  );
  bus.web("board", "team", "-m", "No index without a schema review");
  flood(bus, "web", "#team", 60);
  const page = await (await startPanel(bus)).open("search");
  await page.getByRole("searchbox").fill("INDEX schema");
  await sees(page, "Board of #team");
  expect(await page.locator("mark").allInnerTexts()).toEqual(["index", "schema", "schema", "index"]);
  expect((await page.locator(".excerpt").innerText()).length).toBeLessThan(300);

  await page.getByRole("searchbox").fill("number");
  await click(page, "Show more");
  await sees(page, "Number 0");
  expect(await page.locator(".message").count()).toBe(60);
});

inBrowser("a hit far back opens among its neighbours, after a rename too, and Back returns to the search", async () => {
  const bus = newBus("web", "api");
  withTeam(bus, "web");
  for (const to of ["#team", "api"])
    flood(bus, "web", to, 150, (index) => (index === 20 ? `Needle for ${to}` : `Number ${index}`));
  bus.top("group", "rename", "team", "crew");
  bus.top("group", "create", "team");
  const page = await (await startPanel(bus)).open("search");
  await page.getByRole("searchbox").fill("needle");
  for (const to of ["#team", "api"]) {
    await page.getByText(`Needle for ${to}`).click();
    await sees(page.locator(".message[aria-current]"), `Needle for ${to}`);
    await sees(page, "Number 21");
    const { y } = await page.locator(".message[aria-current]").boundingBox();
    expect(y > 0 && y < page.viewportSize().height).toBe(true);
    await click(page, "Go to the newest");
    await sees(page, "Number 149");
    await page.goBack();
  }
  await page.locator(".message", { hasText: "#crew" }).getByRole("button", { name: "Open the thread" }).press("Enter");
  await say(page.getByRole("region", { name: "Thread" }), "Found it");
  expect(bus.web("recv", "--wait", "30s").messages).toMatchObject([{ to: { group: "crew" }, subject: "Found it" }]);
});

inBrowser("a backlog is counted right, opens where it begins, and is read only as far as it was shown", async () => {
  const bus = newBus("web");
  const panel = await startPanel(bus);
  withTeam(bus, "web", "me");
  for (let index = 0; index < 61; index++)
    for (const from of ["me", "web"]) announce(openBus(bus.root), from, "#team", { subject: `${from} ${index}` });
  const page = await panel.open("holds");
  await page.getByRole("link", { name: "team 61" }).click();
  await sees(page, "New from here");
  expect(await page.locator(".day.new + .message").innerText()).toContain("web 0");
  await page.getByRole("link", { name: /^team [34]\d$/ }).waitFor();
  await click(page, "Go to the newest");
  await page.getByRole("link", { name: "team", exact: true }).waitFor();
});

inBrowser("old messages, ages and receipts stay current", async () => {
  const bus = newBus("web", "api");
  const asked = bus.web("ask", "api", "-s", "Which port?");
  flood(bus, "web", "api", 40);
  const panel = await startPanel(bus);
  const page = await panel.open("direct/api/web");
  await scrollToTop(page, "Number 10");
  await page.getByText("Which port?").scrollIntoViewIfNeeded();
  await sees(page, "Waiting for an answer");
  bus.api("answer", asked.id, "-s", "8080");
  await sees(page.locator(".tag"), "Answered");

  withTeam(bus, "web", "me");
  const group = await panel.open("group/team");
  await say(group, "Hello");
  await sees(group, "Not read yet");
  bus.web("recv");
  bus.top("group", "rm", "team", "web");
  await sees(group, "Members · 1");
  await sees(group, "Read by web");

  bus.web("hold", "a.ts", "--ttl", "30m");
  await group.clock.install();
  await group.goto(`${panel.url}#/holds`);
  await group.reload();
  await sees(group, "in 30 minutes");
  await group.clock.fastForward("10:00");
  await sees(group, "in 20 minutes");
});

inBrowser("the main box answers an open ask, unless the person says that it does not", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  const asked = bus.web("ask", "me", "-s", "Plan A or plan B?");
  await page.getByLabel("Answers “Plan A or plan B?”").uncheck();
  await say(page, "One moment");
  expect(bus.web("recv", "--wait", "30s").messages).toMatchObject([{ kind: "announce" }]);
  await page.getByLabel("Answers").check();
  await say(page, "B");
  expect(bus.web("wait", asked.id, "--timeout", "30s").answer).toMatchObject({ subject: "B" });
});

inBrowser("an ask to someone who has left is listed, and a long list of conversations can be continued", async () => {
  const names = Array.from({ length: 22 }, (_, index) => `a${index}`);
  const bus = newBus("web", ...names);
  bus.web("ask", "a0", "-s", "Still there?");
  for (const name of names) flood(bus, "web", name, 1);
  bus.a0("leave");
  const page = await (await startPanel(bus)).open("asks");
  await sees(page, "Still there?");
  await click(page.getByRole("navigation"), "Show more");
  await until(async () => (await page.getByRole("link", { name: "· web" }).count()) === 22);
});

inBrowser("in a narrow window the menu takes the focus and shows a waiting ask, and the mentions fit", async () => {
  const long = "a".repeat(60);
  const bus = newBus("web", long);
  withTeam(bus, "web", long);
  const panel = await startPanel(bus);
  bus.web("ask", "me", "-s", "Well?");
  await panel.call("read", { with: "web", through: "9" });
  const page = await panel.open("group/team", { viewport: { width: 320, height: 600 } });
  await page.locator(".menu.waiting").waitFor();
  await page.getByRole("textbox").pressSequentially("@");
  const { x, width } = await page.getByRole("listbox").boundingBox();
  expect(x + width).toBeLessThanOrEqual(320);
  await click(page, "Menu");
  await until(() => page.evaluate(() => !!document.activeElement.closest("nav")));
  await page.keyboard.press("Escape");
  expect(await page.evaluate(() => document.activeElement.title)).toBe("Menu");
});

inBrowser("the bus's own board is searched, shown and written", async () => {
  const bus = newBus("web");
  bus.web("board", "-m", "Releases are cut from main");
  const page = await (await startPanel(bus)).open("search/releases");
  await page.getByRole("article").getByRole("link", { name: "Board of this bus" }).click();
  await sees(page.locator(".markdown"), "Releases are cut from main");
  await say(page, "Never on Friday");
  await sees(page.locator(".markdown"), "Never on Friday");
  expect(bus.web("board").entries.at(-1)).toMatchObject({ from: "me", text: "Never on Friday" });
});

inBrowser("in a tall window, a message above the newest page stays current with no scrolling", async () => {
  const bus = newBus("web", "api");
  const asked = bus.web("ask", "api", "-s", "Which port?");
  flood(bus, "web", "api", 35);
  const page = await (await startPanel(bus)).open("direct/api/web", { viewport: { width: 900, height: 1600 } });
  await click(page, "Earlier messages");
  await sees(page, "Waiting for an answer");
  bus.api("answer", asked.id, "-s", "8080");
  await sees(page.locator(".tag"), "Answered");
});
