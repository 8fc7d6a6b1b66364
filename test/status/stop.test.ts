import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellCommand } from "../../src/system/shell.ts";
import { COMMAND, environment, scratch, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { office, paged } from "./support.ts";

/** Starts a `work` on one task, and gives it once its agent or its check has begun to hang. */
async function hangingWork(place) {
  const o = paged();
  const began = join(o.home, "began");
  const hang = `touch '${began}'; exec sleep 600`;
  const command = {
    executable: "/bin/sh",
    args: ["-c", `cat >/dev/null; ${place === "run" ? hang : "echo new >made"}`],
  };
  o.configure({ notify: o.notify, agents: { descriptors: [{ id: "maker", family: "generic", command }] } });
  commitAll(o.root);
  o.person("task", "add", "Parse");
  const work = o.start("work", "--agent", "maker", "--check", hang);
  await until(() => existsSync(began));
  return { o, work };
}

test.each(["run", "check"])("the person gets no notice of a work that they stopped in its %s", async (place) => {
  const { o, work } = await hangingWork(place);
  const before = Date.now();
  o.person("stop");
  await work.done;
  await o.settled();
  expect(Date.parse(o.needs()[0].since)).toBeGreaterThanOrEqual(before);
  expect(o.needs()).toMatchObject([{ about: "work", quiet: true }]);
  o.person("resume");
  o.as("web")("ask", "user", "What now?");
  await o.got(1);
  await o.settled();
  expect((await o.got(1)).map(({ kind }) => kind)).toEqual(["ask"]);
});

test("a work that an agent stops gives a notice, and is as old as the stop", async () => {
  const { o, work } = await hangingWork("run");
  const before = new Date().toISOString();
  o.as("web", { CLAUDE_CODE_SESSION_ID: "one" })("stop");
  await work.done;
  const [notice] = await o.got(1);
  expect([notice.about, notice.since >= before]).toEqual(["work", true]);
  expect(o.needs()[0].since).toBe(notice.since);
});

test("stop cancels the runs though it cannot tell who is speaking", () => {
  const o = office();
  const stop = `${shellCommand(COMMAND)} stop`;
  for (const command of [`${stop} --peer nobody`, `cd '${scratch()}' && rmdir "$PWD" && ${stop} --all`]) {
    const { sessionId } = o.person("agents", "run", "sh", "sleep 60");
    const { status, stderr } = spawnSync("/bin/sh", ["-c", command], {
      cwd: o.root,
      env: environment(o.env),
      encoding: "utf8",
    });
    expect([status, stderr, o.person("agents", "status", sessionId).sessions[0].status]).toEqual([0, "", "cancelled"]);
    o.person("resume", "--all");
  }
});
