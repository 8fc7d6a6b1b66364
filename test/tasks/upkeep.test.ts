import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { newBus, scratch, shell } from "../support/bus.ts";
import { DIAMOND, finish, planFile, statuses } from "./support.ts";

const findings = (result) => result.json.checks.filter(({ name }) => name === "tasks");

test("gc removes old ended tasks and their texts, and keeps those that an open task comes after", () => {
  const { ann, path } = newBus("ann");
  ann("task", "add", "Alone", "a".repeat(1_000), "--id", "alone");
  ann("task", "import", planFile(DIAMOND));
  finish(ann, "alone");
  finish(ann, "schema", "s".repeat(1_000));
  expect(ann("gc").removed.tasks).toBe(0);
  expect(ann("gc", "--older-than", "0s", "--dry-run").removed.tasks).toBe(1);
  expect(ann("gc", "--older-than", "0s").removed.tasks).toBe(1);
  expect(ann.fails("task", "show", "alone").code).toBe("unknown_task");
  expect(readdirSync(path("tasks", "texts"))).toHaveLength(1);
  expect(ann("task", "take").task.inputs[0].result).toBe("s".repeat(1_000));
});

test("a damaged list is reported, stops no mail, and doctor saves the rest without letting a task start early", () => {
  const { ann, bob, path } = newBus("ann", "bob");
  ann("task", "import", planFile(DIAMOND));
  const list = path("tasks", "list.json");
  writeFileSync(list, readFileSync(list, "utf8").replace('"title":"Design', '"title":Design'));
  for (const args of [["ls"], ["add", "More"], ["take"]]) expect(ann.fails("task", ...args).code).toBe("damaged");
  ann("send", "bob", "-s", "Still works");
  bob("leave");
  expect(findings(ann.run("doctor", "--json"))).toMatchObject([{ status: "fault" }]);
  ann.run("doctor", "--fix");
  expect(statuses(ann)).toEqual({ ship: "waiting", api: "waiting", schema: "failed", web: "waiting" });
  expect(readdirSync(path("quarantine", "tasks"))).toHaveLength(1);
  expect(ann("task", "add", "More").number).toBe(5);
});

test("doctor names a lost text, and a task for someone who has left", () => {
  const { ann, bob, path } = newBus("ann", "bob");
  ann("task", "add", "Long", "x".repeat(1_000), "--for", "bob");
  rmSync(path("tasks", "texts"), { recursive: true });
  bob("leave");
  expect(ann("task", "show", "t1").body).toContain("lost");
  expect(findings(ann.run("doctor", "--json")).map(({ detail }) => detail)).toEqual([
    expect.stringContaining("of task t1 is lost"),
    "task t1 is for bob, who has left",
  ]);
});

test("a copy of the bus has its tasks, and a symlink in their place leads nowhere", () => {
  const { root, ann, path } = newBus("ann");
  ann("task", "add", "Long", "x".repeat(1_000));
  const [copy, outside] = [scratch(), scratch()];
  cpSync(root, copy, { recursive: true });
  expect(shell(copy)("task", "show", "t1").body).toHaveLength(1_000);
  // A symlink takes a privilege there.
  if (process.platform === "win32") return;
  rmSync(path("tasks"), { recursive: true });
  symlinkSync(outside, path("tasks"));
  expect(ann.fails("task", "add", "Another").code).toBe("unsafe_path");
  expect(readdirSync(outside)).toEqual([]);
});

test("completion offers the tasks that a verb can act on", async () => {
  const { ann } = newBus("ann");
  ann("task", "import", planFile(DIAMOND));
  const { valuesFor } = await import("../../src/faces/cli/completion/values.ts");
  const place = { root: ann.cwd.replace(/.ann$/, ""), cwd: ann.cwd };
  expect(await valuesFor("task take", { field: "id" }, place)).toEqual([
    { word: "schema", about: "Design the schema" },
  ]);
  expect(await valuesFor("task add", { field: "after" }, place)).toHaveLength(4);
});

test("doctor gives no lost task's number or id to another, and sends the mail that was owed", () => {
  const { ann, bob, path } = newBus("ann", "bob");
  ann("task", "add", "First");
  ann("task", "add", "Last", "--for", "bob");
  const inbox = path("participants", "bob", "inbox");
  for (const file of readdirSync(inbox)) rmSync(`${inbox}/${file}`);
  writeFileSync(path("tasks", "mail-due"), "");
  const list = path("tasks", "list.json");
  writeFileSync(list, readFileSync(list, "utf8").replace(/\n.*"title":"Last.*/s, "\n"));
  ann.run("doctor", "--fix");
  expect(JSON.stringify(bob("recv"))).toContain("Task t2 is ready for you");
  expect(ann("task", "add", "More")).toMatchObject({ id: "t3", number: 3 });
});

test("doctor does not offer a task again whose latest record is damaged", () => {
  const { ann, path } = newBus("ann");
  ann("task", "import", planFile(Array.from({ length: 50 }, () => ({ title: "In the base" }))));
  finish(ann, "t1");
  const list = path("tasks", "list.json");
  writeFileSync(list, readFileSync(list, "utf8").replace('"state":"done"', '"state":done'));
  ann.run("doctor", "--fix");
  expect(statuses(ann)).toMatchObject({ t1: "failed", t2: "ready" });
});
