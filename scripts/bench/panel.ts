// The panel, as a person meets it: times are taken in Chromium, at the frame that shows the text.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { addMembers, createGroup } from "../../src/bus/groups/changes.ts";
import { noteNumber } from "../../src/bus/groups/order.ts";
import { groupPath, orderPath } from "../../src/bus/layout.ts";
import { afterSend } from "../../src/bus/mail/after-send.ts";
import { compose } from "../../src/bus/mail/message.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { findChromium } from "../chromium.ts";
import { BINARY, compile, PROJECT } from "../compile.ts";
import { type Bench, benchBus, exec, median, type Row, race, type Suite } from "./suite.ts";

const LONG = 100_000;

interface Panel {
  readonly root: string;
  readonly url: string;
  readonly child: ChildProcess;
  readonly count: number;
}

/** A bus whose group holds `count` messages that its other member has not read, with a panel on it. */
async function panelWith(bench: Bench, count: number): Promise<Panel> {
  const root = benchBus(bench);
  const bus = openBus(root);
  addMembers(bus, createGroup(bus, "team").name, ["web", "api"]);
  mkdirSync(groupPath(bus, "team", "broadcast"), { recursive: true });
  for (let number = 1; number <= count; number++) {
    const draft = { subject: `Message ${number}.`, body: "The `orders` migration is **done**; tests are next." };
    const message = compose({ kind: "announce", from: "web", to: { group: "team" } }, draft);
    writeFileSync(orderPath(bus, "team", number), JSON.stringify(message));
    linkSync(orderPath(bus, "team", number), groupPath(bus, "team", "broadcast", `${message.id}.json`));
    afterSend(bus, message);
  }
  noteNumber(bus, "team", count);
  const child = spawn(BINARY, ["ui", "--json", "--attach", "--peer", "me"], { cwd: root, env: bench.env });
  const { url } = JSON.parse(String(await once(child.stdout, "data")));
  addMembers(bus, "team", ["me"]);
  return { root, url, child, count };
}

/** Runs in the page. `shownAt(text)` resolves with the clock time just after the first frame that has the text. */
const WATCH = `window.shownAt = (text) => new Promise((resolve) => {
  const look = () => {
    if (!document.querySelector("main")?.textContent.includes(text)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.timeOrigin + performance.now())));
  };
  const observer = new MutationObserver(look);
  observer.observe(document, { childList: true, subtree: true });
  look();
});
window.opened = Promise.race(["No messages yet", "Message 30.", "Message ${LONG}."].map(shownAt));`;

async function loadTime(page: Page, { url }: Panel): Promise<number> {
  await page.goto("about:blank");
  await page.goto(`${url}#/group/team`);
  return page.evaluate("opened.then((at) => at - performance.timeOrigin)");
}

async function switchTime(page: Page, { count }: Panel): Promise<number> {
  await page.evaluate(`location.hash = "#/holds"; shownAt("Nothing is held")`);
  return page.evaluate(`(async () => {
    const start = performance.timeOrigin + performance.now();
    location.hash = "#/group/team";
    return (await shownAt("${count > 0 ? `Message ${count}.` : "No messages yet"}")) - start;
  })()`);
}

async function inBrowser(bench: Bench, executablePath: string): Promise<Row[]> {
  const [empty, short, long] = [await panelWith(bench, 0), await panelWith(bench, 30), await panelWith(bench, LONG)];
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ locale: "en-US" });
    await page.addInitScript(WATCH);
    const samples = [empty, short, long].map((panel) => ({ panel, load: [] as number[], switch: [] as number[] }));
    for (let round = 0; round < bench.rounds; round++) {
      for (const each of samples) {
        each.load.push(await loadTime(page, each.panel));
        each.switch.push(await switchTime(page, each.panel));
      }
    }
    const delays: number[] = [];
    for (let round = 0; round < bench.rounds; round++) {
      await page.evaluate(`void (window.next = shownAt("Live ${round}."))`);
      const start = Date.now();
      exec(bench, join(long.root, "web"), BINARY, ["send", "#team", "-s", `Live ${round}.`]);
      delays.push((await page.evaluate<number>("next")) - start);
      await page.waitForTimeout(100);
    }
    const time = (panel: Panel, kind: "load" | "switch"): number =>
      median(samples.find((each) => each.panel === panel)?.[kind] ?? []);
    const compare = (name: string, kind: "load" | "switch", other: Panel, against: string): Row => ({
      name,
      measured: time(long, kind),
      baseline: time(other, kind),
      against,
      target: 1.5,
    });
    return [
      { name: "panel: from starting send to on screen", measured: median(delays), unit: "ms", target: 100 },
      compare("panel: open the link of a group of 100,000", "load", empty, "an empty group"),
      compare("panel: switch to a group of 100,000", "switch", empty, "an empty group"),
      compare("panel: switch to a group of 100,000", "switch", short, "a group of 30"),
    ];
  } finally {
    await browser.close();
    for (const { child } of [empty, short, long]) child.kill();
  }
}

async function startUp(bench: Bench): Promise<Row> {
  const [copy, without] = [join(PROJECT, ".cache", "without-panel"), join(bench.folder, "without-panel")];
  rmSync(copy, { recursive: true, force: true });
  for (const part of ["src", "package.json"]) cpSync(join(PROJECT, part), join(copy, part), { recursive: true });
  const verbs = join(copy, "src", "faces", "cli", "verbs.ts");
  writeFileSync(verbs, readFileSync(verbs, "utf8").replace(/^ {2}ui: .*$/m, ""));
  compile(join(copy, "src", "main.ts"), without);
  const folder = join(benchBus(bench), "web");
  const send = (program: string) => (): unknown => exec(bench, folder, program, ["send", "api", "-s", "x"]);
  const [measured, baseline] = await race(bench.rounds * 5, send(BINARY), send(without));
  return {
    name: "send, with the panel in the binary",
    measured,
    baseline,
    against: "a build without it",
    target: 1.05,
  };
}

const suite: Suite = async (bench) => {
  const executable = findChromium();
  if (!executable) console.warn("The panel's browser figures are left out: there is no chromium on PATH.");
  return [...(executable ? await inBrowser(bench, executable) : []), await startUp(bench)];
};

export default suite;
