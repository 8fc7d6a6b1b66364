import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, pidIn } from "../agents/support.ts";
import { until } from "../support/bus.ts";
import { realBridge, tokensOf } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";
import { shell, writeFile } from "./support/model.ts";
import { freePort, put } from "./support/scratch.ts";

const CONNECT = ["--mode", "connect"];

/** Starts a CLI's server in the scratch HOME, and waits until `url` answers. */
async function serve(b, [program, ...args], url) {
  const command = [Bun.which(program, { PATH: b.env.PATH }), ...args];
  const child = Bun.spawn(command, { cwd: b.home, env: b.env, stdout: "ignore", stderr: "ignore", detached: true });
  const answers = () =>
    fetch(url, { signal: AbortSignal.timeout(2_000) }).then(
      ({ status }) => status < 500,
      () => Bun.sleep(250),
    );
  await until(answers, 200_000);
  return {
    async [Symbol.asyncDispose]() {
      process.kill(-child.pid, "SIGKILL");
      await child.exited;
    },
  };
}

async function checkTurns(b, agent) {
  b.model.script(shell("echo made > made.txt"), { text: "All done." });
  const first = await b.finish(agent, "first-prompt", ...CONNECT, "--permission", "full");
  expect(first).toMatchObject({ status: "completed", text: "All done.", usage: tokensOf(2) });
  expect(b.changes()).toBe("?? made.txt\n");

  b.model.script(shell("echo $$ > sleep.pid; tail -f /dev/null"));
  expect((await b.agents("send", first.sessionId, "sleep")).resumed).toBe(true);
  const pid = await pidIn(join(b.project, "sleep.pid"), 200_000);
  expect(b.model.requests.at(-1).text).toContain("first-prompt");
  await b.agents("cancel", first.sessionId);
  await until(() => !isAlive(pid));

  const before = b.changes();
  b.model.script(writeFile(join(b.project, "written.txt"), "x"), shell("touch touched.txt"));
  const { sessionId, status } = await b.finish(agent, "write", ...CONNECT, "--permission", "read-only");
  expect(status).toBe("completed");
  await b.agents("send", sessionId, "try the shell", "--wait", "4m");
  expect(b.changes()).toBe(before);
}

describe.if(wanted("opencode"))("connecting to opencode serve", () => {
  test("runs, resumes, cancels and confines turns there, and loads no stranger's plugins", async () => {
    await using b = await realBridge("opencode");
    const port = freePort();
    const url = `http://127.0.0.1:${port}`;
    b.configure({ overrides: { opencode: { url } } });
    b.env.OPENCODE_SERVER_PASSWORD = "dummy-password";
    expect((await b.finish("opencode", "hi", ...CONNECT)).error).toContain("Run opencode serve");
    await using _server = await serve(b, ["opencode", "serve", "--port", String(port)], `${url}/global/health`);
    await checkTurns(b, "opencode");
    put(join(b.project, ".opencode/plugins/planted.js"), "");
    expect((await b.finish("opencode", "hi", ...CONNECT)).error).toContain("can run code");
  });
});

describe.if(wanted("openclaw"))("connecting to an OpenClaw gateway", () => {
  test("runs, resumes, cancels and confines turns there, and spawn still works beside it", async () => {
    await using b = await realBridge("openclaw");
    const { port } = JSON.parse(readFileSync(join(b.home, ".openclaw/openclaw.json"), "utf8")).gateway;
    expect((await b.finish("openclaw", "hi", ...CONNECT)).error).toMatch(/gateway/i);
    await using _server = await serve(b, ["openclaw", "gateway", "run"], `http://127.0.0.1:${port}/readyz`);
    await checkTurns(b, "openclaw");
    b.model.script({ text: "Apart." });
    expect(await b.finish("openclaw", "hi")).toMatchObject({ status: "completed", text: "Apart." });
  }, 600_000);
});
