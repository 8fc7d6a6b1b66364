import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { announce } from "../../src/bus/mail/send.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { newBus, until } from "../support/bus.ts";
import { click, inBrowser, newProject, say, scrollToTop, sees, startPanel, tidyUp, withTeam } from "./support.ts";

tidyUp();

inBrowser("what the person says reaches the members, and their reading shows as a receipt", async () => {
  const bus = newBus("web", "api");
  withTeam(bus, "web", "api");
  const page = await (await startPanel(bus)).open("group/team");
  await say(page, "Good morning");
  await sees(page, "Not read yet");
  expect(bus.web("recv").messages).toMatchObject([
    { from: "me", to: { group: "team" }, subject: "Good morning", body: "", meta: { wake: true } },
  ]);
  await sees(page, "Read by web");

  const text = "Try this:\n```js\nrun()\n```";
  await say(page, text);
  expect(await page.locator("pre").innerText()).toBe("run()");
  expect(await page.getByRole("log").getByText("Try this:").count()).toBe(1);
  expect(bus.web("recv").messages).toMatchObject([{ subject: "Try this:", body: text }]);
});

inBrowser("messages appear without a reload, and looking consumes only the person's own mail", async () => {
  const bus = newBus("web", "api");
  const panel = await startPanel(bus);
  withTeam(bus, "web", "api", "me");
  const page = await panel.open("group/team");
  await sees(page, "No messages yet");
  const { id } = bus.web("send", "#team", "-s", "Build", "-b", "It is **green**");
  expect(await page.locator(".markdown strong").innerText()).toBe("green");
  await until(() => bus.top("show", id).read_by.includes("me"));

  bus.web("send", "api", "-s", "Between us");
  await page.getByRole("link", { name: "api · web" }).click();
  await sees(page, "Between us");
  bus.api("send", "me", "-s", "For you");
  await until(async () => (await page.title()).startsWith("(1)"));
  await page.getByRole("link", { name: "api 1" }).click();
  await sees(page, "For you");
  await until(async () => !(await page.title()).startsWith("("));
  expect(bus.api.subjects()).toEqual(["Build", "Between us"]);
});

inBrowser("mail from someone who has left, and mail that the log lacks, can still be read", async () => {
  const bus = newBus("web");
  const panel = await startPanel(bus);
  bus.web("send", "me", "-s", "Goodbye");
  bus.web("leave");
  panel.child.kill();
  await panel.child.done;
  rmSync(bus.path("log"), { recursive: true });
  const page = await (await startPanel(bus)).open("holds");
  await page.getByRole("link", { name: "web 1" }).click();
  await sees(page, "Goodbye");
  await page.getByRole("link", { name: "web", exact: true }).waitFor();
});

inBrowser("under an agent's name, its mail stays unread", async () => {
  const bus = newBus("web", "api");
  bus.web("send", "api", "-s", "First");
  const panel = await startPanel(bus, { args: ["--no-open", "--peer", "api"] });
  const page = await panel.open("direct/web");
  await sees(page, "First");
  bus.web("send", "api", "-s", "Second");
  await sees(page, "Second");
  expect(await panel.call("read", { with: "web", through: "9" })).toEqual({ read: 0 });
  expect(bus.api.subjects()).toEqual(["First", "Second"]);
});

inBrowser("the person answers an ask, asks one, and replies in a thread", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("asks");
  const asked = bus.web("ask", "me", "-s", "May I deploy?");
  await click(page, "Answer");
  const thread = page.getByRole("region", { name: "Thread" });
  await say(thread, "Yes");
  expect(bus.web("wait", asked.id, "--timeout", "30s").answer).toMatchObject({ from: "me", subject: "Yes" });
  await sees(page, "Nobody is waiting");
  await say(thread, "But after lunch");
  expect(bus.web("recv", "--wait", "30s").messages).toMatchObject([{ in_reply_to: asked.id, kind: "announce" }]);

  await page.getByRole("navigation").getByRole("link", { name: /^web/ }).click();
  await page.getByLabel("Needs an answer").check();
  await say(page, "Is it out?");
  await sees(page, "Waiting for an answer");
  expect(bus.web("pending").to_me).toMatchObject([{ subject: "Is it out?" }]);
});

inBrowser("groups changed in the panel are on the bus at once, and the reverse", async () => {
  const bus = newBus("web");
  for (const folder of ["apps/shop", "node_modules/left-pad"]) newProject(bus, folder);
  const page = await (await startPanel(bus)).open();
  const dialog = page.getByRole("dialog");
  await click(page.getByRole("main"), "New group");
  await dialog.getByLabel("Name").fill("no spaces");
  await click(dialog, "Create");
  await sees(dialog, "cannot be a group name");
  await dialog.getByLabel("Name").fill("发布");
  await click(dialog, "Create");
  await sees(page, "No messages yet");

  await page.getByTitle("Add members").click();
  await click(dialog, "Add shop");
  await click(dialog, "Add web");
  await sees(page, "Members · 3");
  expect(await dialog.getByText("left-pad").count()).toBe(0);
  await page.keyboard.press("Escape");
  expect(bus.top("group", "ls").groups).toMatchObject([{ name: "发布", members: ["me", "shop", "web"] }]);

  await say(page, "Before the rename");
  await sees(page, "Not read yet");
  await click(page, "Edit the group");
  await dialog.getByLabel("Name").fill("release");
  await click(dialog, "Save");
  await page.getByRole("heading", { name: "release" }).waitFor();
  await sees(page, "Before the rename");
  await page.getByRole("link", { name: "Members" }).click();
  await click(page, "Remove web");
  await click(dialog, "Remove");
  await sees(page, "Members · 2");
  expect(bus.top("group", "show", "release").members).toEqual(["me", "shop"]);

  bus.top("group", "create", "other");
  await page.getByRole("link", { name: "other" }).waitFor();
  await click(page, "Delete the group");
  await click(dialog, "Delete");
  await page.getByRole("heading", { name: "Home" }).waitFor();
  expect(bus.top("group", "ls").groups).toMatchObject([{ name: "other" }]);
});

inBrowser(
  "earlier messages load on scrolling, in order and with no jump, in a group and in a direct conversation",
  async () => {
    const bus = newBus("web", "api");
    withTeam(bus, "web");
    const subjects = Array.from({ length: 70 }, (_, index) => `Number ${index}`);
    for (const subject of subjects)
      for (const to of ["#team", "api"]) announce(openBus(bus.root), "web", to, { subject });
    const panel = await startPanel(bus);
    for (const [view, to] of [
      ["group/team", "#team"],
      ["direct/api/web", "api"],
    ]) {
      const page = await panel.open(view);
      await sees(page, "Number 40");
      expect(await page.locator(".message").count()).toBe(30);
      const top = await scrollToTop(page, "Number 40");
      await sees(page, "Number 10");
      expect(Math.abs((await page.getByText("Number 40").boundingBox()).y - top)).toBeLessThan(60);
      bus.web("send", to, "-s", "Meanwhile");
      await sees(page, "Meanwhile");
      await scrollToTop(page, "Number 10");
      await sees(page, "Number 0");
      expect(await page.locator(".markdown").allInnerTexts()).toEqual([...subjects, "Meanwhile"]);
    }
  },
);

inBrowser("a mention is completed, and search is reached, by keyboard alone", async () => {
  const bus = newBus("web", "api");
  withTeam(bus, "web", "api");
  const page = await (await startPanel(bus)).open("group/team");
  await sees(page, "No messages yet");
  await page.keyboard.type("Ready, @");
  for (const key of ["ArrowDown", "Enter", "Enter"]) await page.keyboard.press(key);
  expect(await page.locator(".mention").innerText()).toBe("@web");
  await page.keyboard.press("Control+k");
  await sees(page, "Find what was said");
  await page.keyboard.type("READY");
  await sees(page, "Ready, @web");
  await page.keyboard.press("Alt+ArrowDown");
  await sees(page, "Nobody is waiting");
});

inBrowser("states, holds and boards are shown, and the board is written", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  bus.web("state", "--phase", "blocked", "--blockers", "the schema");
  bus.web("hold", "a.ts", "--why", "Renaming");
  bus.web("board", "team", "-m", "Times are UTC");
  const page = await (await startPanel(bus)).open("people");
  expect(await page.getByRole("article", { name: "web" }).innerText()).toMatch(/blocked.*gone.*the schema/s);
  await page.getByRole("link", { name: "Holds" }).click();
  await sees(page, "web · Renaming");
  await page.getByRole("link", { name: "team" }).click();
  await page.getByRole("link", { name: "Board", exact: true }).click();
  await sees(page, "Times are UTC");
  await page.getByLabel("Kind").selectOption("decision");
  await say(page, "Ship on Friday");
  await sees(page.getByRole("article"), "Ship on Friday");
  expect(bus.top("board", "team").entries[1]).toMatchObject({ from: "me", kind: "decision" });
});

inBrowser("a narrow Chinese browser gets a Chinese page that fits", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  bus.web("send", "#team", "-s", "x".repeat(900), "-b", `\`\`\`\n${"y".repeat(900)}\n\`\`\``);
  const page = await (await startPanel(bus)).open("group/team", {
    locale: "zh-CN",
    viewport: { width: 300, height: 600 },
  });
  await sees(page, "xxx");
  expect(await page.locator(".timeline").evaluate((each) => each.scrollWidth)).toBeLessThanOrEqual(300);
  await click(page, "菜单");
  await click(page, "English");
  await page.reload();
  await sees(page, "Wake the members");
});

inBrowser("when the panel stops, the page says so and keeps what was typed", async () => {
  const bus = newBus("web");
  const panel = await startPanel(bus);
  const page = await panel.open("direct/web");
  await sees(page, "No messages yet");
  panel.child.kill();
  expect((await panel.child.done).status).toBe(0);
  await sees(page, "The panel has stopped");
  await say(page, "Do not lose this");
  await page.locator(".composer").getByRole("alert").waitFor();
  expect(await page.getByRole("textbox").inputValue()).toBe("Do not lose this");
});

test("a direct conversation from before the log's recent events is read when it is opened, to its start", async () => {
  const bus = newBus("me", "web", "api");
  const subjects = Array.from({ length: 100 }, (_, number) => `old ${number}`);
  for (const subject of subjects) announce(openBus(bus.root), "web", "me", { subject });
  const log = join(bus.root, ".agent-bus", "log");
  const filler = `${JSON.stringify({ at: new Date().toISOString(), op: "state", name: "api" })}\n`;
  appendFileSync(join(log, readdirSync(log).sort().at(-1)), filler.repeat(6_000));
  bus.web("send", "api", "-s", "recent");
  const panel = await startPanel(bus);
  await until(async () => (await panel.call("overview")).pairs.length === 1);
  await until(async () => (await panel.call("history", { with: "web" })).messages.length === 30);
  const upTo = async (before) => {
    const { messages, earlier } = await panel.call("history", { with: "web", before });
    return [...(earlier === undefined ? [] : await upTo(earlier)), ...messages.map(({ subject }) => subject)];
  };
  expect(await upTo()).toEqual(subjects);
});
