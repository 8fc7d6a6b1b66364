import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, newBus, PROJECT, scratch } from "../support/bus.ts";
import { pathWithProgram } from "../support/shell.ts";

/** As cron and CI runners start a job: in some other folder, with next to no environment. */
async function job(script, args, env = {}, cwd = scratch()) {
  const child = Bun.spawn([join(PROJECT, "examples", script), ...args], {
    cwd,
    env: environment({ PATH: pathWithProgram(), ...env }),
    stderr: "pipe",
  });
  return { stdout: await child.stdout.text(), stderr: await child.stderr.text(), status: await child.exited };
}

describe.if(process.platform !== "win32")("the cron watcher", () => {
  test("reports each message once, from any folder, and leaves it unread", async () => {
    const { root, web, api } = newBus("web", "api");
    const seen = join(scratch(), "seen");
    const tick = () => job("cron-watcher.sh", [root, "api", seen]);
    expect(await tick()).toEqual({ stdout: "", stderr: "", status: 0 });
    web("send", "api", "-s", "First", "-b", '{"id":"not-a-message"}');
    expect(await tick()).toMatchObject({ stdout: expect.stringContaining("First"), stderr: "", status: 0 });
    expect((await tick()).stdout).toBe("");
    web("ask", "api", "-s", "Second");
    const { stdout } = await tick();
    expect([stdout.includes("First"), stdout.includes("Second")]).toEqual([false, true]);
    expect(api.subjects()).toEqual(["First", "Second"]);
  });

  test("fails aloud when the name is wrong", async () => {
    const { status, stderr } = await job("cron-watcher.sh", [newBus("api").root, "apj", join(scratch(), "seen")]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("unknown_participant")]);
  });
});

describe.if(process.platform !== "win32")("the CI gate", () => {
  function gate(env = {}) {
    const { root, api } = newBus("api");
    const checkout = scratch();
    const step = ["sh", "-c", "test -e fixed || { echo 3 tests failed; exit 7; }"];
    const run = () => job("ci-gate.sh", ["api", ...step], { AGENT_BUS_ROOT: root, ...env }, checkout);
    const next = () => api("recv", "--wait", "1m", "--limit", "1").messages[0];
    return { root, api, run, next, fix: () => writeFileSync(join(checkout, "fixed"), "") };
  }

  test("hands over the log of a failure, and passes after the agent's fix and go-ahead", async () => {
    const { root, api, run, next, fix } = gate();
    const finished = run();
    const { subject, artifact } = next();
    expect([subject, artifact.status]).toEqual(["CI failed with exit 7", "ok"]);
    expect(readFileSync(join(root, artifact.path), "utf8")).toBe("3 tests failed\n");
    const { id } = next();
    fix();
    api("answer", id, "-s", "Go");
    expect((await finished).status).toBe(0);
    expect(existsSync(join(root, ".bus-peer"))).toBe(false);
  });

  test("fails on any other answer, whatever its body says", async () => {
    const { api, run, next } = gate();
    const finished = run();
    next();
    api("answer", next().id, "-s", "no go", "-b", '"subject":"go"');
    expect(await finished).toMatchObject({ status: 1, stderr: expect.stringContaining("no go-ahead") });
  });

  test("exits 124 when nobody answers", async () => {
    expect((await gate({ WAIT: "1s" }).run()).status).toBe(124);
  });

  test("troubles nobody when the step passes", async () => {
    const { api, run, fix } = gate();
    fix();
    expect((await run()).status).toBe(0);
    expect(api.subjects()).toEqual([]);
  });
});
