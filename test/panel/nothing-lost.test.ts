import { expect } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO, script } from "../agents/support.ts";
import { newBus, until } from "../support/bus.ts";
import { click, inBrowser, newHome, newProject, say, sees, startPanel, tidyUp, withTeam } from "./support.ts";

tidyUp();

const typed = (page, text) => until(async () => (await page.getByRole("textbox").first().inputValue()) === text);

inBrowser("a draft and its choices outlive a reload, a rename and a restart", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  const { env } = newHome(bus, {});
  const panel = await startPanel(bus, { env });
  const page = await panel.open("group/team");
  await page.getByLabel("Wake the members").uncheck();
  await page.getByRole("textbox").fill("Half a thought");
  await page.reload();
  await typed(page, "Half a thought");

  bus.top("group", "rename", "team", "crew");
  bus.top("group", "create", "team");
  await page.getByRole("heading", { name: "crew" }).waitFor();
  await typed(page, "Half a thought");
  await click(page, "Theme: as the system");
  await click(page, "中文");
  await until(async () => (await panel.call("remembered")).entries.length === 4);

  panel.child.kill();
  await panel.child.done;
  const again = await (await startPanel(bus, { env })).open("group/crew");
  await typed(again, "Half a thought");
  expect(await again.locator("html").getAttribute("data-theme")).toBe("light");
  expect(await again.getByLabel("唤醒成员").isChecked()).toBe(false);
  await again.getByRole("textbox").press("Enter");
  const [sent] = bus.web("recv", "--wait", "30s").messages;
  expect([sent.to, sent.meta?.wake]).toEqual([{ group: "crew" }, undefined]);
  await typed(again, "");
});

inBrowser("Back returns to the last view after the theme has changed", async () => {
  const page = await (await startPanel(newBus("web"), { env: newHome({}, {}).env })).open("holds");
  await page.getByRole("link", { name: "Settings" }).click();
  await click(page, "Theme: as the system");
  await page.goBack();
  await sees(page, "Nothing is held");
});

inBrowser(
  "a server that hangs is reported, a send shows as pending, and one that fails elsewhere is kept",
  async () => {
    const bus = newBus("web");
    const panel = await startPanel(bus);
    const page = await panel.open("direct/web");
    await sees(page, "No messages yet");
    panel.child.kill("SIGSTOP");
    await say(page, "Do not lose this");
    await sees(page, "Sending “Do not lose this”");
    await sees(page, "The panel is not answering");
    await page.getByRole("link", { name: "Holds" }).click();
    panel.child.kill("SIGKILL");
    await page.getByRole("link", { name: "Go there" }).click();
    await typed(page, "Do not lose this");
  },
);

inBrowser("a reply in a thread wakes nobody when the members are not to be woken", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  const { id } = bus.web("send", "#team", "-s", "First");
  const page = await (await startPanel(bus)).open("group/team");
  await page.getByLabel("Wake the members").uncheck();
  await page.getByRole("button", { name: "Open the thread" }).press("Enter");
  await say(page.getByRole("region", { name: "Thread" }), "Quietly");
  const [reply] = bus.web("recv", "--wait", "30s").messages;
  expect([reply.in_reply_to, reply.meta?.wake]).toEqual([id, undefined]);
  await page.keyboard.press("Escape");
  expect(await page.evaluate(() => document.activeElement.title)).toBe("Open the thread");
});

inBrowser("a double click removes nobody and resets nothing", async () => {
  const bus = newBus("web", "api");
  withTeam(bus, "web", "api");
  const home = newHome(bus, {});
  const page = await (await startPanel(bus, { env: home.env })).open("group/team/members");
  await page.getByRole("button", { name: "Remove api" }).dblclick();
  await sees(page, "Remove api from #team?");
  await click(page, "Cancel");
  expect(bus.top("group", "show", "team").members).toEqual(["api", "web"]);

  await page.getByRole("link", { name: "Settings" }).click();
  const form = page.getByRole("form", { name: "deniedCwd" });
  await form.getByRole("textbox").fill(bus.root);
  const save = form.getByRole("button", { name: "Save" });
  const before = await save.boundingBox();
  await save.dblclick({ delay: 100 });
  await sees(form, "Saved");
  expect(await save.boundingBox()).toEqual(before);
  expect(JSON.parse(readFileSync(home.config, "utf8")).agents.deniedCwd).toEqual([bus.root]);
});

inBrowser("saving a list changes only its new line, and refuses a folder that could deny nothing", async () => {
  const bus = newBus();
  const file = (...more) =>
    `{\n  "agents": {\n    "deniedCwd": [\n      "~/a", // keys\n      "~/b", // tax\n${more.join("")}    ]\n  }\n}\n`;
  const home = newHome(bus, file());
  mkdirSync(join(home.env.HOME, "c"));
  const page = await (await startPanel(bus, { env: home.env })).open("settings");
  const save = async (field, text) => {
    const form = page.getByRole("form", { name: field });
    await form.getByRole("textbox").fill(text);
    await click(form, "Save");
    return form;
  };
  for (const wrong of ["~/c/*", "~/c ~/a"]) await sees(await save("deniedCwd", `~/a\n~/b\n${wrong}`), `"${wrong}"`);
  await sees(await save("defaultCwd", "~/missing"), "there is no folder");
  expect(readFileSync(home.config, "utf8")).toBe(file());

  await page.getByRole("form", { name: "deniedCwd" }).getByRole("textbox").fill("~/c\n~/a\n~/b");
  writeFileSync(home.config, file('      "/meanwhile",\n'));
  const denied = await save("deniedCwd", "~/c\n~/a\n~/b");
  await sees(denied, "Saved");
  expect(readFileSync(home.config, "utf8")).toBe(file('      "/meanwhile",\n', '      "~/c",\n'));
  await sees(await save("defaultCwd", "~/c"), "denies");

  await click(denied, "Reset");
  await click(page.getByRole("dialog"), "Reset");
  await until(() => !readFileSync(home.config, "utf8").includes("~/a"));
  expect(readFileSync(home.config, "utf8")).toMatch(/keys.*tax/s);
});

inBrowser("a group's dialog saves all or nothing, to the group that it was opened for", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  bus.top("group", "create", "other");
  const page = await (await startPanel(bus)).open("group/team");
  const dialog = page.getByRole("dialog");
  const purposes = () => bus.top("group", "ls").groups.map(({ name, purpose }) => `${name}: ${purpose}`);
  await click(page, "Edit the group");
  await dialog.getByLabel("Purpose").fill("Ship it");
  await dialog.getByLabel("Name").fill("other");
  await click(dialog, "Save");
  await sees(dialog, "already");
  expect(purposes()).toEqual(["other: ", "team: "]);

  bus.top("group", "rename", "team", "crew");
  await dialog.getByLabel("Name").fill("team");
  await click(dialog, "Save");
  await dialog.waitFor({ state: "detached" });
  expect(purposes()).toEqual(["crew: Ship it", "other: "]);
});

inBrowser("a wake's own settings are not reset in silence, and a person is offered no wake", async () => {
  const bus = newBus("web");
  const home = newHome(bus, { descriptors: [ECHO, script("other", "cat")] });
  home.json("wake", "web", "--agent", "echo", "--permission", "edit", "--remote");
  bus.top("join", "ada", "--role", "person");
  const page = await (await startPanel(bus, { env: home.env })).open("people");
  const choice = page.getByLabel("The agent that wakes web");
  await choice.selectOption("other");
  await sees(page.getByRole("dialog"), "--permission edit --remote");
  await click(page, "Cancel");
  expect(await choice.inputValue()).toBe("echo");
  expect(home.json("wake").bindings).toMatchObject([{ agent: "echo", permission: "edit", remote: true }]);
  expect(await page.getByRole("combobox").count()).toBe(1);

  await choice.selectOption("");
  await click(page, "Change");
  await until(() => home.json("wake").bindings.length === 0);
});

inBrowser("Add waits until it is known which agent would wake the project", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  newProject(bus, "shop");
  const home = newHome(bus, { descriptors: [ECHO], allowedAgents: ["echo"] });
  const page = await (await startPanel(bus, { env: home.env })).open("group/team");
  const pressed = Promise.withResolvers();
  await page.route("**/api/agents/probe", (route) => pressed.promise.then(() => route.continue()));
  await page.getByTitle("Add members").click();
  await click(page, "Add shop");
  pressed.resolve();
  expect(await until(() => home.json("wake").bindings[0])).toMatchObject({ name: "shop", agent: "echo" });
});

inBrowser("two tabs have one draft and one choice, and what one has sent leaves the other", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  const panel = await startPanel(bus, { env: newHome(bus, {}).env });
  const [one, two] = [await panel.open("group/team"), await panel.open("group/team")];
  await two.getByRole("textbox").waitFor();
  await one.getByLabel("Wake the members").uncheck();
  await one.getByRole("textbox").fill("Half a thought");
  await typed(two, "Half a thought");
  expect(await two.getByLabel("Wake the members").isChecked()).toBe(false);
  await two.getByRole("textbox").press("Enter");
  await typed(one, "");
  expect(bus.web.subjects()).toEqual(["Half a thought"]);
});

inBrowser("a reply that fails after its thread was closed is reported, and found again", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  bus.web("send", "me", "-s", "First");
  const closed = Promise.withResolvers();
  await page.route("**/api/send", (route) => closed.promise.then(() => route.abort()));
  await page.getByRole("button", { name: "Open the thread" }).press("Enter");
  const thread = page.getByRole("region", { name: "Thread" });
  await say(thread, "Keep this");
  await click(thread, "Close");
  closed.resolve();
  await page.getByRole("link", { name: "Go there" }).click();
  await sees(thread, "It may not have been sent.");
  await typed(thread, "Keep this");
});

inBrowser("what was typed in a group's dialogs outlives a reload, until an edit is cancelled", async () => {
  const bus = newBus("web");
  bus.top("group", "create", "team", "--purpose", "Old");
  const page = await (await startPanel(bus, { env: newHome(bus, {}).env })).open("group/team");
  const purpose = page.getByRole("dialog").getByLabel("Purpose");
  for (const [button, text] of [
    ["New group", "Ship it"],
    ["Edit the group", ""],
  ]) {
    await click(page, button);
    await purpose.fill(text);
    await page.reload();
    await click(page, button);
    expect(await purpose.inputValue()).toBe(text);
    await click(page, "Cancel");
  }
  await click(page, "Edit the group");
  expect(await purpose.inputValue()).toBe("Old");
});

inBrowser(
  "a member is removed from the group that was asked about, and a token limit is not dropped in silence",
  async () => {
    const bus = newBus("web");
    withTeam(bus, "web");
    const home = newHome(bus, { descriptors: [script("counted", "cat", { family: "claude" })] });
    home.json("wake", "web", "--agent", "counted", "--max-tokens", "5000");
    const page = await (await startPanel(bus, { env: home.env })).open("group/team/members");
    await page.getByLabel("The agent that wakes web").selectOption("");
    await sees(page.getByRole("dialog"), "--max-tokens 5000");
    await click(page, "Cancel");

    await click(page, "Remove web");
    bus.top("group", "rename", "team", "crew");
    withTeam(bus, "web");
    await sees(page, "Remove web from #crew?");
    await click(page, "Remove");
    await until(() => bus.top("group", "show", "crew").members.length === 0);
    expect(bus.top("group", "show", "team").members).toEqual(["web"]);
  },
);
