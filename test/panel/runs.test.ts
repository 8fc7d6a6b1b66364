import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO, isAlive, pidIn, SH, script } from "../agents/support.ts";
import { newBus, until } from "../support/bus.ts";
import { click, inBrowser, newHome, newProject, say, sees, startPanel, tidyUp, withTeam } from "./support.ts";

tidyUp();

inBrowser("a project added with an agent is woken read-only, is seen thinking, and replies", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  newProject(bus, "shop");
  const patient = script(
    "patient",
    'cat >heard; until [ -e go ]; do sleep 0.1; done; echo "Hello from $(basename "$PWD")"',
  );
  const home = newHome(bus, { descriptors: [ECHO, patient] });
  const page = await (await startPanel(bus, { env: home.env })).open("group/team");
  await page.getByTitle("Add members").click();
  await page.getByLabel("The agent that wakes shop").selectOption("patient");
  await click(page, "Add shop");
  const [binding] = await until(() => home.json("wake").bindings.length > 0 && home.json("wake").bindings);
  expect(binding).toMatchObject({
    name: "shop",
    agent: "patient",
    permission: "read-only",
    cwd: join(bus.root, "shop"),
  });
  await page.keyboard.press("Escape");

  await say(page, "Anyone there?");
  await sees(page, "shop is thinking…");
  writeFileSync(join(bus.root, "shop", "go"), "");
  await sees(page, "Hello from shop");
  await page.getByText("is thinking").waitFor({ state: "detached" });
  expect(readFileSync(join(bus.root, "shop", "heard"), "utf8")).toContain("Anyone there?");

  await page.getByRole("link", { name: "Members" }).click();
  await sees(page, "asleep · read-only");
  await page.getByLabel("The agent that wakes shop").selectOption("");
  await until(() => home.json("wake").bindings.length === 0);
});

inBrowser("a run's output comes live, and it is cancelled and followed up", async () => {
  const bus = newBus();
  const home = newHome(bus, { descriptors: [SH], graceMs: 300 });
  const page = await (await startPanel(bus, { env: home.env })).open("runs");
  await sees(page, "No runs yet");
  const prompt = "echo $$ >pid; echo step $((0+1)); until [ -e go ]; do sleep 0.1; done; echo step $((1+1)); sleep 100";
  const { sessionId } = home.json("agents", "run", "sh", prompt);
  await page.getByRole("link", { name: "echo" }).click();
  await sees(page, "step 1");
  writeFileSync(join(bus.root, "go"), "");
  await sees(page, "step 2");
  await click(page, "Cancel the run");
  await click(page, "Stop the run");
  await sees(page.locator(".tag"), "cancelled");
  expect(isAlive(await pidIn(join(bus.root, "pid")))).toBe(false);

  await say(page, "echo step $((2+1))");
  await sees(page, "step 3");
  await sees(page.locator(".tag"), "completed");
  expect(home.json("agents", "status", sessionId).sessions[0].turns).toBe(2);
});

inBrowser("the plot adds up each agent's tokens, and says what was not reported", async () => {
  const bus = newBus();
  const spend = JSON.stringify({ type: "result", result: "ok", usage: { input_tokens: 1_000, output_tokens: 250 } });
  const spender = script("fake-claude", `read -r prompt; echo '${spend}'`, { family: "claude" });
  const home = newHome(bus, { descriptors: [ECHO, spender] });
  for (const agent of ["fake-claude", "fake-claude", "echo"]) home.json("agents", "run", agent, "hi", "--wait", "60s");
  const page = await (await startPanel(bus, { env: home.env })).open("runs");
  await sees(page, "fake-claude 2.5K");
  await sees(page, "Turns that reported no usage: 1");
  expect(await page.locator(".bars i").last().getAttribute("title")).toContain("fake-claude");
});

inBrowser("the settings open and can be saved when the config has only comments", async () => {
  const bus = newBus();
  const home = newHome(bus, "// nothing yet\n");
  const page = await (await startPanel(bus, { env: home.env })).open("settings");
  const form = page.getByRole("form", { name: "maxConcurrent" });
  await form.getByRole("textbox").fill("2");
  await click(form, "Save");
  await sees(form, "Saved");
  expect(readFileSync(home.config, "utf8")).toMatch(/nothing yet.*"maxConcurrent": 2/s);
});

inBrowser("a setting is saved, refused when wrong and reset, and the file keeps its comments", async () => {
  const bus = newBus();
  const home = newHome(bus, `{\n  // mine\n  "agents": {\n    "descriptors": ${JSON.stringify([ECHO])}\n  }\n}\n`);
  const before = readFileSync(home.config, "utf8");
  const page = await (await startPanel(bus, { env: home.env })).open("settings");
  const set = async (field, text) => {
    const form = page.getByRole("form", { name: field });
    await form.getByRole("textbox").fill(text);
    await click(form, "Save");
    return form;
  };
  await sees(await set("maxConcurrent", "many"), "should be a whole number");
  await sees(await set("defaultCwd", "relative"), "should be an absolute path");
  await sees(await set("allowedAgents", "cluade"), 'Did you mean "claude"?');
  await sees(page, "Default: 4");
  expect(readFileSync(home.config, "utf8")).toBe(before);

  const denied = await set("deniedCwd", `\n "${bus.root}" \n`);
  await sees(denied, "Saved");
  expect(() => home.json("agents", "run", "echo", "hi")).toThrow("deniedCwd");
  await click(denied, "Reset");
  await click(page.getByRole("dialog"), "Reset");
  await until(() => readFileSync(home.config, "utf8") === before);
  expect(home.json("agents", "run", "echo", "hi", "--wait", "60s").status).toBe("completed");
});

test("the panel changes no executable or permission, and grants only read-only wakes", async () => {
  const bus = newBus("web");
  const home = newHome(bus, { descriptors: [ECHO] });
  const before = readFileSync(home.config, "utf8");
  const { call } = await startPanel(bus, { env: home.env });
  for (const field of ["maxPermission", "descriptors", "overrides", "storeDir"])
    expect((await call("settings/set", { field, value: "full" })).error.code).toBe("invalid_input");
  for (const more of [{ permission: "edit" }, { remote: true }])
    expect((await call("wake", { name: "web", agent: "echo", ...more })).error.code).toBe("wake_refused");
  for (const route of ["agents/run", "recv", "deliver", "setup"])
    expect((await call(route)).error.code).toBe("unknown_route");
  expect(readFileSync(home.config, "utf8")).toBe(before);
});
