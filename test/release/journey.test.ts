// What every way of installing must do. scripts/test-release.ts runs this against each.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { COMMAND, newBus, run, scratch, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("two agents ask, answer and hand over a file", async () => {
  const { web, api } = newBus("web", "api");
  expect(web("--version").version).toBe(manifest.version);
  const asking = web.start("ask", "api", "-s", "迁移跑完了吗", "--wait", "1m", "--json");
  const [question] = api("recv", "--wait", "1m").messages;
  expect(question.subject).toBe("迁移跑完了吗");
  api("answer", question.id, "-s", "Yes");
  expect((await asking.done).json.answer.subject).toBe("Yes");
  writeFileSync(join(web.cwd, "contract.json"), "{}");
  web("deliver", "api", "--file", "contract.json");
  expect(api("recv").messages[0].artifact).toMatchObject({ path: "web/contract.json", status: "ok" });
  expect(api.run("list")).toMatchObject({ status: 0, stdout: expect.stringContaining("web"), stderr: "" });
});

test("an MCP client sends and receives", async () => {
  const { web, api } = newBus("web", "api");
  await using server = await connect(web.cwd, ["--tools", "bus"]);
  await server.call("announce", { to: "api", subject: "Out" });
  expect(api.subjects()).toEqual(["Out"]);
  api("send", "web", "-s", "In");
  expect((await server.call("recv")).messages[0].subject).toBe("In");
});

test("a delegated run outlives its starter and gives its result", () => {
  // The agent is this program, printing the help of the verb that the prompt names: it is there on every system.
  const [executable, ...leading] = COMMAND;
  const helper = { id: "helper", family: "generic", command: { executable, args: [...leading, "help", "{prompt}"] } };
  const [home, project] = [scratch(), scratch()];
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors: [helper] } }));
  const agents = (...args) => run(project, ["agents", "--json", ...args], { env: { AGENT_BUS_HOME: home } }).json;
  const { sessionId } = agents("run", "helper", "recv");
  expect(agents("wait", sessionId, "--timeout", "1m").sessions[0].result).toMatchObject({
    status: "completed",
    text: expect.stringContaining("--keep"),
  });
});

test("the panel serves its page", async () => {
  const panel = newBus("web").top.start("ui", "--no-open", "--json");
  try {
    const { url } = JSON.parse(await until(() => panel.output().endsWith("\n") && panel.output()));
    const script = await fetch(new URL("/page.js", url));
    expect([script.status, (await script.text()).length > 0]).toEqual([200, true]);
  } finally {
    panel.kill();
    await panel.done;
  }
});
