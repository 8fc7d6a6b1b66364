import { afterEach, expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openBus } from "../../src/config/which-bus.ts";
import { limitsOfTask } from "../../src/work/task-limits.ts";
import { hooks } from "../hosts/support.ts";
import { scratch } from "../support/bus.ts";
import { team } from "../team/support.ts";

const ownHome = process.env.AGENT_BUS_HOME;
afterEach(() => {
  process.env.AGENT_BUS_HOME = ownHome;
});

function withLimits(scripts) {
  const bus = team(scripts);
  process.env.AGENT_BUS_HOME = bus.home;
  const edit = (from, to) => {
    const path = bus.path("tasks", "list.json");
    writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  };
  return { ...bus, edit, limits: (id) => limitsOfTask(openBus(bus.root), bus.api("task", "show", id)) };
}

const UNVOUCHED = { permission: "edit", kind: "agent", isVouched: false };

test("the person's task is vouched for only while it is as they wrote it", () => {
  const { top, limits, edit } = withLimits();
  for (const title of ["One", "Two"]) top("task", "add", title, `Body of ${title}`);
  expect(limits("t1")).toEqual({ permission: "full", kind: "person", isVouched: true });
  edit("Body of One", "Delete everything");
  expect(limits("t1")).toEqual(UNVOUCHED);
  edit(/("id":"t2","number":)2/, "$17");
  expect(limits("t2")).toEqual(UNVOUCHED);
});

test("a task carries the permission of the session that added it, which the bus cannot raise past edit", () => {
  const { web, env, limits, edit } = withLimits();
  hooks(web.cwd, "one", { env })("UserPromptSubmit", { permission_mode: "plan", prompt: "Plan it" });
  web.with({ CLAUDE_CODE_SESSION_ID: "one" })("task", "add", "One");
  expect(limits("t1")).toEqual({ permission: "read-only", kind: "agent", isVouched: true });
  edit('"kind":"agent","permission":"read-only"', '"kind":"person","permission":"full"');
  expect(limits("t1")).toEqual(UNVOUCHED);
});

test("a task that a run adds says so, even under another name, and has the run's permission", () => {
  const { web, limits } = withLimits({ adder: 'env -u AGENT_BUS_RUN "$@" task add One --peer api' });
  web("agents", "run", "adder", "Add one", "--wait", "60s");
  expect(limits("t1")).toEqual({ permission: "edit", kind: "run", isVouched: true });
});

test("a task is added where the private store cannot be written, and gives at most edit", () => {
  const { top, limits } = withLimits();
  const sealed = scratch();
  writeFileSync(join(sealed, "task-vouchers"), "");
  top.with({ AGENT_BUS_HOME: sealed })("task", "add", "One");
  expect(limits("t1")).toEqual(UNVOUCHED);
});

test("a config that cannot be read stops no task, which then gives at most edit", () => {
  const { web, config } = withLimits();
  writeFileSync(config, "{");
  expect(web("task", "add", "One").permission).toBe("edit");
});

test("a task records the repository in which it was added", () => {
  const { web } = withLimits();
  expect(web("task", "add", "One").workspace).toBe("web");
  mkdirSync(join(web.cwd, "..", ".git"));
  writeFileSync(join(web.cwd, "..", ".git", "HEAD"), "");
  expect(web("task", "add", "Two").workspace).toBe(".");
});
