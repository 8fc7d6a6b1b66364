import { expect, test } from "bun:test";
import * as library from "../../src/index.ts";
import { newBus } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { DIAMOND, statuses } from "./support.ts";

test("the library works on the same list as the command line", async () => {
  const { root, ann } = newBus("lead", "ann");
  library.importTasks(root, "lead", DIAMOND);
  expect(library.addTask(root, "lead", { title: "Announce it", after: ["ship"] })).toMatchObject({ id: "t1" });
  const waiting = library.waitForTask(root, "ann", { id: "api" });
  expect(library.takeTask(root, "ann", { ttlMs: 60_000 }).id).toBe("schema");
  expect(library.takeTask(root, "lead")).toBeUndefined();
  library.noteTask(root, "ann", "schema", "Nearly");
  ann("task", "done", "schema", "-m", "Two tables");
  expect((await waiting).inputs[0].result).toBe("Two tables");
  library.failTask(root, "ann", "api", "No time");
  expect(library.reopenTask(root, "lead", "api").status).toBe("ready");
  expect(library.cancelTask(root, "lead", "ship").also_cancelled).toEqual(["t1"]);
  expect(library.listTasks(root).map(({ id }) => id)).toEqual(["api", "web"]);
  expect(library.showTask(root, "schema").notes).toEqual(["Nearly"]);
  expect(() => library.finishTask(root, "ann", "web")).toThrow(library.BusError);
  expect(() => library.addTask(root, "lead", "A title")).toThrow("must be an object");
  expect(await library.waitForTask(root, "ann", { id: "api", timeoutMs: 0 })).toMatchObject({ id: "api" });
  expect(await library.waitForTask(root, "lead", { id: "api", timeoutMs: 10 })).toBeUndefined();
});

test("one small tool does all of it, and pages a long body", async () => {
  const { lead, ann } = newBus("lead", "ann");
  await using mcp = await connect(ann.cwd);
  const { tools } = await mcp.client.listTools();
  expect(JSON.stringify(tools.find(({ name }) => name === "task")).length).toBeLessThan(900);
  const task = (action, fields) => mcp.call("task", { action, ...fields });
  expect(await task("take")).toEqual({ task: null });
  expect(await task("import", { tasks: DIAMOND })).toMatchObject({ added: 4 });
  const body = "0123456789".repeat(3_000);
  await task("add", { title: "Long", body, id: "", after: [], for: "ann" });
  expect(await mcp.fails("task", { action: "done" })).toContain('"id" is missing');
  expect((await task("take", { wait: true })).task).toMatchObject({ id: "schema", body: "Keep it small." });
  await task("note", { id: "schema", message: "Nearly" });
  expect(await task("done", { id: "schema", message: "Two tables" })).toMatchObject({ status: "done" });
  expect((await task("take")).task.inputs).toEqual([
    { id: "schema", title: "Design the schema", result: "Two tables" },
  ]);
  await task("fail", { id: "api", message: "No time" });
  expect((await task("cancel", { id: "web" })).also_cancelled).toEqual(["ship"]);
  expect((await task("ls")).tasks.map(({ id }) => id)).toEqual(["api", "t1"]);
  let [read, offset] = ["", 0];
  while (offset !== undefined) {
    const part = await task("show", { id: "t1", offset });
    expect(JSON.stringify(part).length).toBeLessThan(25_000);
    [read, offset] = [read + part.body, part.next_offset];
  }
  expect(read).toBe(body);
  expect(statuses(lead)).toEqual({ api: "failed", t1: "ready" });
});
