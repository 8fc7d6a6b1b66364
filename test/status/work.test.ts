import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDisk } from "../../src/disk/disk.ts";
import { recordBackgroundProcess } from "../../src/runs/background-processes.ts";
import { processId } from "../../src/system/processes/identity.ts";
import { isAlive } from "../agents/support.ts";
import { IS_SIMULATED, run, scratch, start, succeeded, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { dealWith, paged } from "./support.ts";

/** Its agent `maker` writes a file. */
function withMaker(o, config = {}) {
  const command = { executable: "/bin/sh", args: ["-c", "cat >/dev/null; echo new >made"] };
  o.configure({ ...config, notify: o.notify, agents: { descriptors: [{ id: "maker", family: "generic", command }] } });
  return o;
}

test("on the home bus each command acts on the right project, from any folder", async () => {
  const o = withMaker(paged());
  const inFolder = (cwd, ...args) => succeeded(args, run(cwd, ["--json", ...args], { env: o.env }));
  inFolder(o.home, "setup", "--global", "claude");
  const [one, two] = ["one", "two"].map((name) => {
    const folder = join(scratch(), name);
    mkdirSync(folder);
    writeFileSync(join(folder, "a.txt"), "");
    commitAll(folder);
    inFolder(folder, "join", name);
    inFolder(folder, "task", "add", `Parse ${name}`, "--id", "parse");
    return folder;
  });
  inFolder(one, "task", "take");
  inFolder(one, "task", "fail", "parse", "-m", "No grammar");
  inFolder(two, "work", "--agent", "maker");
  expect((await o.got(2)).map(({ kind }) => kind)).toEqual(["failed", "unlanded"]);
  const elsewhere = scratch();
  for (const need of inFolder(elsewhere, "status").needs_you) dealWith(o, need, elsewhere);
  expect(inFolder(one, "task", "show", "parse").status).toBe("ready");
  expect([existsSync(join(two, "made")), inFolder(elsewhere, "status").needs_you]).toEqual([true, []]);
});

test("doctor names the open tasks of a project that has left the home bus's sight", () => {
  const [o, folder, elsewhere] = [paged(), join(scratch(), "shop"), scratch()];
  const inFolder = (cwd, ...args) => run(cwd, ["--json", ...args], { env: o.env }).json;
  const warning = () => inFolder(elsewhere, "doctor").checks.find(({ name }) => name === "tasks");
  inFolder(o.home, "setup", "--global", "claude");
  mkdirSync(folder);
  inFolder(folder, "task", "add", "Parse", "--id", "parse");
  expect(warning().status).toBe("ok");
  renameSync(folder, `${folder}-moved`);
  expect(warning()).toMatchObject({ status: "warn", detail: expect.stringContaining(folder) });
  dealWith(o, { next: warning().cure.split(": ").at(-1) }, elsewhere);
  expect(warning().status).toBe("ok");
});

test("past the budget work starts no run, and the person hears of the budget", async () => {
  const o = withMaker(paged(), { budget: { tokensPerDay: 0 } });
  commitAll(o.root);
  o.person("task", "add", "Parse");
  expect(o.raw(".", ["--json", "work", "--agent", "maker"]).status).toBe(1);
  expect(o.person("agents", "status").sessions).toEqual([]);
  expect((await o.got(1))[0]).toMatchObject({ kind: "limit", who: "budget" });
});

test("a work that is killed in its check gives a notice each time", async () => {
  const o = withMaker(paged());
  commitAll(o.root);
  o.person("task", "add", "Parse");
  for (const count of [1, 2]) {
    const began = join(o.home, `check-${count}`);
    const args = ["work", "--agent", "maker", "--check", `touch '${began}'; sleep 600`];
    const work = start(o.root, args, { env: o.env });
    await until(() => existsSync(began));
    await o.settled();
    work.kill("SIGKILL");
    await work.done;
    await until(() => o.pager.lines().filter((line) => JSON.parse(line).who === "work").length === count);
  }
  expect(o.raw(".", ["doctor"]).stdout).toContain("agent-bus task reopen t1");
});

test("a check that kills its work at once is stopped, and the person is told", async () => {
  const o = withMaker(paged());
  commitAll(o.root);
  o.person("task", "add", "Parse");
  const noted = join(o.home, "check");
  await start(o.root, ["work", "--agent", "maker", "--check", `kill -9 $PPID; echo $$ >'${noted}'; exec sleep 600`], {
    env: o.env,
  }).done;
  expect((await o.got(1))[0].who).toBe("work");
  expect(existsSync(noted) && isAlive(Number(readFileSync(noted, "utf8")))).toBe(false);
});

test.skipIf(IS_SIMULATED)("a standby whose pipe closes calls nobody until its work is seen to be dead", async () => {
  const o = paged();
  const dying = spawn("sleep", ["60"]);
  const store = openDisk(scratch());
  const standby = start(o.root, ["__run", "work-standby", store.dir, o.root], { env: o.env });
  recordBackgroundProcess(store, standby.pid, { work: processId(dying.pid), commands: [] });
  standby.stdin.end();
  const early = await Promise.race([standby.done, Bun.sleep(500)]);
  dying.kill();
  expect([early, (await standby.done).status]).toEqual([undefined, 0]);
});
