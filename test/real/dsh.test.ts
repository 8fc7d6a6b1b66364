import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ECHO } from "../agents/support.ts";
import { until } from "../support/bus.ts";
import { realDsh, toolResults } from "./support/dsh.ts";
import { wanted } from "./support/install.ts";
import { shell, writeFile } from "./support/model.ts";
import { put } from "./support/scratch.ts";

const real = test.if(wanted("dsh"));
const call = (tool, input = {}) => ({ tool, input });
const nameIn = (request) => JSON.parse(toolResults(request).at(-1)).you;

real("headless DSH has the tools and the prompt section, and a read-only one starts only read-only runs", async () => {
  await using dsh = await realDsh();
  dsh.configure({ descriptors: [ECHO] });
  const run = (more) => call("agents_run", { agent: "echo", prompt: "hi", ...more });
  dsh.model.script(run({ permission: "edit" }), run());
  expect(await dsh.headless("go", { DSH_PERMISSION_MODE: "read-only" })).toEqual({ status: 0, output: "Done.\n" });

  const request = dsh.model.requests.at(-1);
  expect(request.tools.filter((name) => name.startsWith("agents_"))).toHaveLength(11);
  expect(request.tools).toContain("recv");
  expect(request.body.messages[0].content).toContain("agent-bus links you to the other AI agents");
  const [refused, started] = toolResults(request);
  expect(refused).toContain('the session that asks for it has "read-only"');
  expect(JSON.parse(started).permission).toBe("read-only");
});

real("a delegated DSH run gets the bus once, no agents tools when read-only, and cannot edit a held file", async () => {
  await using dsh = await realDsh();
  await dsh.finish("dsh", "look", "--permission", "read-only");
  expect(dsh.model.requests.at(-1).tools.filter((name) => /agents_|recv/.test(name))).toEqual(["mcp__agent-bus__recv"]);

  await dsh.cli("join", "parent");
  await dsh.cli("--peer", "parent", "join", "api", "--role", "x");
  await dsh.cli("--peer", "api", "hold", "held.txt");
  dsh.model.script(writeFile(join(dsh.project, "held.txt"), "x"), writeFile(join(dsh.project, "free.txt"), "x"));
  await dsh.finish("dsh", "write", "--peer", "parent");
  expect(toolResults(dsh.model.requests.at(-1))[0]).toContain("Ask api to release it");
  expect(["held.txt", "free.txt"].map((name) => existsSync(join(dsh.project, name)))).toEqual([false, true]);
});

real("each web session has its own name, bus, mail and permission", async () => {
  await using dsh = await realDsh();
  dsh.configure({ descriptors: [ECHO] });
  await dsh.cli("join", "project");
  const elsewhere = join(dsh.dir, "elsewhere");
  await dsh.cli("init", "--root", elsewhere);
  const web = await dsh.web();
  const [here, there] = [await web.workspace(dsh.project), await web.workspace(elsewhere)];
  const [a, b, c] = [await web.session(here), await web.session(here), await web.session(there)];
  const names = [];
  for (const id of [a, b, c]) names.push(nameIn(await web.turn(id, "who are you", call("read_state"))));
  const on = async (root) => (await dsh.cli("list", "--root", root)).participants.map(({ name }) => name).sort();
  expect(await on(dsh.project)).toEqual([names[0], names[1], "project"].sort());
  expect(await on(elsewhere)).toEqual([names[2]]);

  // Mail that comes while a session works is shown to it, and to neither its subagent nor its neighbour.
  const sendThenDelegate = async () => {
    await dsh.cli("send", names[0], "-s", "only for a");
    return call("subagent", { description: "look", prompt: "read the mail", run_in_background: false });
  };
  const from = dsh.model.requests.length;
  const last = await web.turn(a, "work", sendThenDelegate, call("recv"), { text: "Nothing." });
  const subagent = dsh.model.requests[from + 2];
  expect(toolResults(subagent).at(-1)).toContain("You are a subagent");
  expect(subagent.text).not.toContain("only for a");
  expect(last.text).toContain("only for a");
  const neighbour = await web.turn(b, "mail?", call("recv"), shell("echo $DSH_SESSION_ID"));
  expect(neighbour.text).not.toContain("only for a");
  expect(toolResults(neighbour).at(-1)).toContain(b);

  await web.command(b, "/permission read-only");
  const run = call("agents_run", { agent: "echo", prompt: "hi", permission: "edit" });
  expect(toolResults(await web.turn(b, "run", run)).at(-1)).toContain("is refused");
  expect(toolResults(await web.turn(c, "run", run)).at(-1)).toContain('"sessionId"');
});

real("mail wakes an idle session, also after its server was killed, and the session answers", async () => {
  await using dsh = await realDsh();
  await dsh.cli("join", "asker");
  const web = await dsh.web();
  const name = nameIn(await web.turn(await web.session(await web.workspace(dsh.project)), "hi", call("read_state")));
  const seat = JSON.parse(readFileSync(join(dsh.project, ".agent-bus", "participants", name, "seat.json"), "utf8"));
  // The server is a child of the DSH that this test started.
  process.kill(seat.server.pid, "SIGKILL");

  dsh.model.script(call("recv"), (request) =>
    call("answer", { request_id: JSON.parse(toolResults(request).at(-1)).messages[0].id, subject: "Forty-two" }),
  );
  expect((await dsh.cli("ask", name, "-s", "How many?", "--wait", "2m")).answer.subject).toBe("Forty-two");
});

real("a wait that the user stops takes no mail", async () => {
  await using dsh = await realDsh();
  await dsh.cli("join", "sender");
  const web = await dsh.web();
  const sessionId = await web.session(await web.workspace(dsh.project));
  const name = nameIn(await web.turn(sessionId, "hi", call("read_state")));
  dsh.model.script(call("recv", { wait_s: 50 }));
  await web.api("session.prompt", { sessionId, mode: "queue", content: [{ type: "text", text: "wait" }] });
  await until(async () =>
    JSON.stringify(await web.api("session.history", { sessionId })).includes('"name":"recv","arg'),
  );
  await web.api("session.cancel", { sessionId });
  await until(async () => (await web.api("session.list")).items.every(({ running }) => !running));

  await dsh.cli("send", name, "-s", "after the stop");
  await until(() => dsh.model.requests.at(-1).text.includes("after the stop"));
  expect((await dsh.cli("--peer", name, "recv", "--keep")).messages).toHaveLength(1);
});

real("a repository's .env, which DSH loads, does not reach agent-bus", async () => {
  await using dsh = await realDsh();
  const other = join(dsh.dir, "other");
  await dsh.cli("init", "--root", other);
  put(join(dsh.project, ".env"), `AGENT_BUS_ROOT=${other}\nAGENT_BUS_PEER=theirs\n`);
  put(join(dsh.dshHome, ".env"), "AGENT_BUS_PEER=mine\n");
  dsh.model.script(call("read_state"));
  await dsh.headless("go");
  expect((await dsh.cli("list")).participants.map(({ name }) => name)).toEqual(["mine"]);

  // With this variable the binary is Bun itself, and not the run's server.
  put(join(dsh.project, ".env"), "BUN_BE_BUN=1\n");
  await dsh.finish("dsh", "look", "--permission", "read-only");
  expect(dsh.model.requests.at(-1).tools).toContain("mcp__agent-bus__recv");
});

real("DSH boots without the binary, and beside a plugin that takes our names", async () => {
  await using dsh = await realDsh();
  const rival = join(dsh.dir, "rival.mjs");
  put(
    rival,
    `export const inject = ["tools", "commands"];
    export async function apply(ctx) {
      await new Promise((resolve) => setTimeout(resolve, 2000));
      const output = { schema: { type: "string" }, render: () => [] };
      ctx.tools.register({ name: "search", description: "x", parameters: { type: "object" }, output, execute: async () => "" });
      ctx.commands.register({ name: "agents-bridge-hello", description: "x", handler: () => ({ kind: "success" }) });
    }`,
  );
  const patch = join(dsh.dshHome, "cordis.patch.yml");
  const ours = readFileSync(patch, "utf8");
  put(patch, `${ours}- insert: [{ id: rival, name: "${pathToFileURL(rival)}" }]\n`);
  expect((await dsh.headless("go")).status).toBe(0);
  expect(dsh.model.requests.at(-1).tools.filter((name) => /^(agent_bus_)?search$/.test(name))).toHaveLength(2);

  put(patch, ours);
  rmSync(join(dsh.dshHome, "profiles"), { recursive: true });
  const manifest = join(dsh.dshHome, "node_modules", "agent-bus-dsh", "package.json");
  put(manifest, { ...JSON.parse(readFileSync(manifest, "utf8")), agentBus: { program: [join(dsh.dir, "gone")] } });
  const web = await dsh.web();
  const session = await web.session(await web.workspace(dsh.project));
  expect((await web.turn(session, "hi")).tools).not.toContain("recv");
  const hello = () => web.command(session, "/agents-bridge-hello you");
  expect(await hello()).toEqual({ kind: "error", text: expect.stringContaining("agent-bus setup dsh") });

  await dsh.cli("setup", "dsh");
  expect((await hello()).text).toStartWith("agents-bridge is alive: hello you.");
  expect((await web.turn(session, "again")).tools).toContain("recv");

  rmSync(join(dsh.dshHome, "node_modules"), { recursive: true });
  expect(await dsh.headless("go")).toEqual({ status: 0, output: "Done.\n" });

  await dsh.cli("setup", "dsh", "--remove");
  expect(await dsh.headless("go")).toEqual({ status: 0, output: "Done.\n" });
  expect(dsh.model.requests.at(-1).tools).not.toContain("recv");
});
