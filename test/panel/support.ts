import { afterAll, afterEach, setDefaultTimeout, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/chromium.ts";
import { run, scratch, start, until } from "../support/bus.ts";

const executablePath = findChromium();
if (!executablePath) console.warn("The panel's browser tests are skipped: there is no chromium on PATH.");

export const inBrowser = test.if(!!executablePath);

const panels = [];
const contexts = [];
let browser = null;

/** Call once in each file: ends its panels after each test, and its browser at the end. */
export function tidyUp() {
  setDefaultTimeout(120_000);
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    await Promise.all(panels.splice(0).map((child) => child.kill() && child.done));
  });
  afterAll(async () => {
    await browser?.close();
    browser = null;
  });
}

export async function newPage(options = {}) {
  browser ??= await chromium.launch({ executablePath, env: { HOME: scratch() } });
  const context = await browser.newContext({ locale: "en-US", ...options });
  contexts.push(context);
  return context.newPage();
}

/** A user's home with this `agents` config. `json` runs a command with it. */
export function newHome(bus, agents) {
  const home = scratch();
  const env = { HOME: home, AGENT_BUS_HOME: home };
  const config = join(home, "config.json");
  writeFileSync(config, typeof agents === "string" ? agents : JSON.stringify({ agents }));
  return { env, config, json: (...args) => run(bus.root, ["--json", ...args], { env }).json };
}

export function newProject(bus, folder) {
  mkdirSync(join(bus.root, folder), { recursive: true });
  writeFileSync(join(bus.root, folder, "package.json"), "{}");
}

/** Starts `agent-bus ui`, by default as the person `me`. */
export async function startPanel(bus, { args = ["--no-open", "--peer", "me"], env, cwd = bus.root } = {}) {
  const child = start(cwd, ["ui", "--json", ...args], { env });
  panels.push(child);
  const lines = () =>
    child
      .output()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await until(() => lines().length > 0 || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error((await child.done).stderr);
  const [{ url, name }] = lines();
  const { origin, searchParams } = new URL(url);
  const authorization = `Bearer ${searchParams.get("token")}`;
  const post = (route, input = {}, headers = { authorization }) =>
    fetch(`${origin}/api/${route}`, { method: "POST", headers, body: JSON.stringify(input) });
  return {
    child,
    lines,
    url,
    name,
    origin,
    authorization,
    post,
    call: async (route, input) => (await post(route, input)).json(),
    /** A browser page at a view such as `group/team`. */
    async open(view = "", options = {}) {
      const page = await newPage(options);
      await page.goto(`${url}#/${view}`);
      return page;
    },
  };
}

export function withTeam(bus, ...members) {
  bus.top("group", "create", "team");
  bus.top("group", "add", "team", ...members);
}

export async function say(scope, text) {
  // Unlike filling, a click waits until no dialog covers the box.
  await scope.getByRole("textbox").click();
  await scope.getByRole("textbox").fill(text);
  await scope.getByRole("textbox").press("Enter");
}

export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const click = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

/** Scrolls the conversation up as far as it has loaded, and gives how far down the window this text then is. */
export const scrollToTop = (page, text) =>
  page.getByText(text, { exact: true }).evaluate((element) => {
    element.closest(".timeline").scrollTo({ top: -1e9 });
    return element.getBoundingClientRect().y;
  });

export const WITH_CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

/** Presses a Copy button, and gives what it copied. */
export async function copied(page, scope, name) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await scope.getByRole("button", { name, exact: true }).first().press("Enter");
  return until(() => page.evaluate(() => navigator.clipboard.readText()));
}
