import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tokensOf } from "../../src/faces/panel/page/parts/markdown-tokens.ts";
import { script } from "../agents/support.ts";
import { newBus, until } from "../support/bus.ts";
import { copied, inBrowser, newHome, say, sees, startPanel, tidyUp, WITH_CLIPBOARD } from "./support.ts";

tidyUp();

const textsOf = (page) => page.locator(".message :is(.subject, .markdown)").allTextContents();

inBrowser("a subject is shown as plain text, even when the body begins like it", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  const paths = "Changed pkg/__init__.py and build/**/*.js; see C:\\repo\\.env and **this**";
  bus.web("send", "me", "-s", "B", "-b", "Because it needs no downtime.");
  bus.web("send", "me", "-s", "Yes", "-b", "Yesterday it failed.");
  bus.web("send", "me", "-s", paths);
  await sees(page, "Changed");
  expect(await textsOf(page)).toEqual(["B", "Because it needs no downtime.", "Yes", "Yesterday it failed.", paths]);
});

inBrowser("paths, globs and code in a body lose no character", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  const bodies = [
    "pkg/__init__.py and __main__ and _private_",
    "build/**/*.js, src/*.ts, lib/*.js and **/*.md",
    "C:\\repo\\.env and \\\\server\\share and ^\\*$",
    "2*3*4 and a**b**c and *args, **kwargs",
    "~/a and ~/b",
    "SELECT *, count(*) and '*' or '*'",
    "- old line\n+ new line",
    "* * * * * backup",
    "rows[0](x) &amp; <T>",
    "| a |\n|---|\n| x | lost |",
  ];
  for (const body of bodies) bus.web("send", "me", "-s", "Look", "-b", body);
  await sees(page, "lost");
  expect(await page.locator(".markdown").allTextContents()).toEqual(bodies);
});

inBrowser("pasted code keeps its indents and the backslashes that end its lines", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  const body = "if ready:\n    make \\\n      all\n  done";
  bus.web("send", "me", "-s", "Look", "-b", body);
  await sees(page, "ready");
  expect(await page.locator(".markdown p").innerText()).toBe(body);
});

test("emphasis and links end where a reader expects, in Chinese too", () => {
  const marks = (text) =>
    tokensOf(text)[0].tokens.flatMap(({ type, text }) => (type === "text" ? [] : `${type} ${text}`));
  expect(marks("见https://example.com，谢谢")).toEqual(["link https://example.com"]);
  expect(marks("见https://example.com谢谢")).toEqual(["link https://example.com"]);
  expect(marks("https://example.com/wiki/中文。好")).toEqual(["link https://example.com/wiki/中文"]);
  expect(marks("See https://example.com/a?b=c, or www.example.com.")).toEqual([
    "link https://example.com/a?b=c",
    "link www.example.com",
  ]);
  expect(marks("**重要。**内容")).toEqual(["strong 重要。"]);
  expect(marks("A **bold `a*b` *and* more**, *slanted*. ~~Gone~~")).toEqual([
    "strong bold `a*b` *and* more",
    "em slanted",
    "del Gone",
  ]);
});

inBrowser("any message can be seen raw and copied, and Copy gives all of a long code block", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web", WITH_CLIPBOARD);
  const code = Array.from({ length: 3_200 }, (_, line) => `line ${line}`).join("\n");
  const body = `# Title\n\n\`\`\`\n${code}\n\`\`\`\nAfter`;
  bus.web("send", "me", "-s", "Long", "-b", body);
  await sees(page, "Show all");
  expect(await copied(page, page, "Copy")).toBe(code);
  expect(await copied(page, page, "Copy the text")).toBe(`Long\n\n${body}`);
  await page.getByRole("button", { name: "Show the raw text" }).press("Enter");
  await sees(page, "# Title");
});

inBrowser("what is sent keeps its indent and its blank lines", async () => {
  const bus = newBus("web");
  const page = await (await startPanel(bus)).open("direct/web");
  const text = "  if ready:\n\n      go()\n";
  await say(page, text);
  expect(bus.web("recv", "--wait", "30s").messages).toMatchObject([{ subject: "if ready:", body: text }]);
});

inBrowser("a run's page has its whole prompt, and an answer that came in pieces as one document", async () => {
  const bus = newBus();
  const rows = Array.from({ length: 600 }, (_, row) => `const value${row} = ${row};`).join("\n");
  const frames = (...each) => each.map((frame) => `${JSON.stringify(frame)}\n`).join("");
  const text = `Here:\n\n\`\`\`js\n${rows}\n\`\`\`\n\nDone.`;
  const said = { type: "assistant", message: { content: [{ type: "text", text }] } };
  writeFileSync(join(bus.root, "long"), frames(said, { type: "result", result: text }));
  writeFileSync(join(bus.root, "late"), frames({ type: "result", result: "Only in the last frame" }));
  const descriptors = [
    ...["long", "late"].map((id) => script(id, `read -r prompt; cat ${id}`, { family: "claude" })),
    script("table", "cat >/dev/null; echo '| a | b |'; sleep 0.1; echo '|---|---|'; sleep 0.1; echo '| 1 | 2 |'"),
  ];
  const home = newHome(bus, { descriptors });
  const panel = await startPanel(bus, { env: home.env });
  const prompt = `${"Please. ".repeat(50)}The end of the prompt.`;
  const open = (agent) => panel.open(`runs/${home.json("agents", "run", agent, prompt, "--wait", "60s").sessionId}`);

  const long = await open("long");
  await sees(long, "The end of the prompt.");
  await until(async () => (await long.locator("pre").allTextContents()).join("|") === rows);
  await sees(await open("late"), "Only in the last frame");
  await (await open("table")).getByRole("cell", { name: "2" }).waitFor();
});
