import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SH, script } from "../agents/support.ts";
import { newBus, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { click, inBrowser, newHome, sees, startPanel, tidyUp } from "./support.ts";

tidyUp();

inBrowser("tasks are added, drawn, followed, reopened and cancelled", async () => {
  const bus = newBus("web");
  bus.web("task", "add", "Write the <b>parser</b>", "--id", "constructor");
  const page = await (await startPanel(bus)).open("tasks");
  const dialog = page.getByRole("dialog");
  await click(page, "New task");
  await dialog.getByLabel("Title").fill("Test it");
  await dialog.getByLabel("After").fill("missing");
  await click(dialog, "Add");
  await sees(dialog.getByRole("alert"), "missing");
  await dialog.getByLabel("After").fill("constructor");
  await click(dialog, "Add");
  await sees(page, "waits for constructor");
  const graph = page.getByRole("figure");
  const [first, second] = await Promise.all(
    ["parser", "Test it"].map((name) => graph.getByRole("link", { name }).boundingBox()),
  );
  expect(second.x).toBeGreaterThan(first.x + first.width);

  bus.web("task", "take");
  await sees(page, "by web");
  bus.web("task", "fail", "constructor", "-m", "No grammar");
  await graph.getByRole("link", { name: "Write the <b>parser</b>" }).click();
  await sees(page, "No grammar");
  await click(page, "Reopen");
  await click(dialog, "Reopen");
  await until(() => bus.top("task", "ls", "--ready").tasks.length === 1);
  await click(page, "Cancel the task");
  await click(dialog, "Cancel the task");
  await until(() => bus.top("task", "ls").tasks.length === 0);
});

inBrowser("a run is started here, and its changes are shown, then landed or discarded", async () => {
  const bus = newBus();
  commitAll(bus.root);
  const home = newHome(bus, { descriptors: [SH] });
  const panel = await startPanel(bus, { env: home.env });
  const page = await panel.open("runs");
  const dialog = page.getByRole("dialog");
  for (const [file, action, outcome] of [
    ["kept", "Land", "landed"],
    ["dropped", "Discard", "discarded"],
  ]) {
    await click(page, "New run");
    await dialog.getByLabel("Prompt").fill(`echo one $((1+1)) >${file}`);
    await dialog.getByLabel("Permission").selectOption("edit");
    await dialog.getByLabel("Agent").selectOption("sh");
    await dialog.getByLabel("worktree").check();
    await click(dialog, "Start");
    await sees(page.getByRole("region", { name: "Changes" }), "+one 2");
    await click(page, action);
    await click(dialog, action);
    await sees(page, `Its changes have been ${outcome}`);
    await click(page, "All runs");
  }
  expect(readFileSync(join(bus.root, "kept"), "utf8")).toBe("one 2\n");
  expect(existsSync(join(bus.root, "dropped"))).toBe(false);
  for (const more of [{ permission: "full" }, { permission: "edit", allow: ["rm"] }])
    expect((await panel.call("agents/start", { agent: "sh", prompt: "true", ...more })).error.code).toBe(
      "invalid_input",
    );
});

inBrowser("a task that work has failed leads to its check's output and its run", async () => {
  const bus = newBus();
  commitAll(bus.root);
  const home = newHome(bus, { descriptors: [script("coder", "cat >/dev/null; echo new >file; echo Wrote the file")] });
  home.json("task", "add", "Parse");
  home.json("work", "--agent", "coder", "--attempts", "1", "--check", "echo $((40+2)) failures; false");
  const page = await (await startPanel(bus, { env: home.env })).open("tasks");
  await sees(page, "by work for user");
  await page.getByRole("link", { name: "Parse" }).click();
  await sees(page.locator("details"), "42 failures");
  await page.getByRole("link", { name: "Open the run" }).click();
  await sees(page, "Wrote the file");
  await sees(page.getByRole("region", { name: "Changes" }), "+new");
});
