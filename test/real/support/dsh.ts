import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { until } from "../../support/bus.ts";
import { realBridge } from "./bridge.ts";

/** A scratch project that is a bus, with the plugin installed in a real DSH. */
export async function realDsh() {
  const place = await realBridge("dsh");
  await place.cli("setup", "dsh");
  const stops = [];

  function launch(args, env = {}) {
    const program = Bun.which("dsh", { PATH: place.env.PATH });
    const child = spawn(program, args, { cwd: place.project, env: { ...place.env, ...env } });
    const run = { output: "", ended: once(child, "exit") };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (run.output += text));
    run.stop = () => {
      child.kill();
      return run.ended;
    };
    stops.push(run.stop);
    return run;
  }

  async function headless(task, env) {
    const run = launch(["--profile", "headless", task], env);
    const [status] = await run.ended;
    return { status, output: run.output };
  }

  async function web() {
    const run = launch(["web", "--no-open", "--port", "0"]);
    const [, url] = await until(() => /dsh web: (\S+)/.exec(run.output), 120_000).catch(() => {
      throw new Error(`DSH did not boot: ${run.output}`);
    });
    async function api(method, payload = {}) {
      const body = JSON.stringify({ type: "client-request", rpcId: "1", method, payload });
      const headers = { "content-type": "application/json" };
      const { result } = await (await fetch(`${url}/api/${method}`, { method: "POST", headers, body })).json();
      if (!result.ok) throw new Error(`${method}: ${result.error.message}`);
      return result.value;
    }
    return {
      url,
      api,
      stop: run.stop,
      async workspace(path) {
        mkdirSync(path, { recursive: true });
        return (await api("workspace.create", { path })).workspace.workspaceId;
      },
      session: async (workspaceId) => (await api("session.create", { workspaceId })).sessionId,
      /** Runs a slash command, and gives its result. */
      async command(agentId, line) {
        return (await api("commands/execute", { args: { agentId, line, images: [] } })).result;
      },
      /** Prompts a session, and gives the last request of the turn in which the model takes these steps. */
      async turn(sessionId, text, ...steps) {
        let last = null;
        place.model.script(...steps, (request) => {
          last = request;
          return { text: "Done." };
        });
        await api("session.prompt", { sessionId, mode: "queue", content: [{ type: "text", text }] });
        await until(() => last, 120_000);
        await until(async () => (await api("session.list")).items.every(({ running }) => !running));
        return last;
      },
      async page(options = {}) {
        const browser = await chromium.launch({ executablePath: Bun.which("chromium"), env: place.env });
        stops.push(() => browser.close());
        const page = await browser.newPage({ viewport: { width: 1360, height: 820 }, ...options });
        page.setDefaultTimeout(60_000);
        await page.goto(url);
        await page.getByRole("button", { name: /^(Continue|继续)$/ }).click();
        return page;
      },
    };
  }

  return {
    ...place,
    headless,
    web,
    dshHome: join(place.home, ".dsh"),
    async [Symbol.asyncDispose]() {
      for (const stop of stops.reverse()) await stop();
      await place[Symbol.asyncDispose]();
    },
  };
}

/** Saves a picture where AGENT_BUS_TEST_SCREENSHOTS says, if it is set. */
export async function screenshot(page, name) {
  const folder = process.env.AGENT_BUS_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `dsh-${name}.png`), animations: "disabled" });
}

/** What the tools gave, in the conversation that a request holds. */
export function toolResults({ body }) {
  return body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
}
