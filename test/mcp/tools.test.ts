import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, run, scratch, shell } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("the tool list is small, annotated and keeps the original's argument names", async () => {
  await using mcp = await connect(newBus("web").web.cwd, ["--tools", "bus"]);
  const { tools } = await mcp.client.listTools();
  const argumentsOf = (name) => Object.keys(tools.find((tool) => tool.name === name).inputSchema.properties);
  expect(JSON.stringify(tools).length).toBeLessThan(8_000);
  expect(argumentsOf("ask")).toEqual(["to", "subject", "body", "timeout_s"]);
  expect(argumentsOf("recv")).toEqual(["limit", "wait_s"]);
  expect(tools.find(({ name }) => name === "recv").annotations.readOnlyHint).toBeUndefined();
  expect(tools.find(({ name }) => name === "pending").annotations.readOnlyHint).toBe(true);
  expect(JSON.stringify(tools)).not.toContain('"short"');
  expect(mcp.client.getInstructions().slice(0, 250)).toMatch(/recv.*not the user's\. ?/);
});

test("all the tools together stay under 13 KB", async () => {
  await using mcp = await connect(newBus("web").web.cwd);
  expect(JSON.stringify(await mcp.client.listTools()).length).toBeLessThan(13_000);
});

test("agents talk, share state and use a board through their tools", async () => {
  const bus = newBus("web", "api");
  await using web = await connect(bus.web.cwd);
  await using api = await connect(bus.api.cwd);
  await web.call("group", { action: "create", group: "team", names: ["web", "api"] });
  const sent = await web.call("announce", { to: "#team", subject: "Contract v2", body: "See the file" });
  await web.call("write_board", { group: "team", text: "v2 is final", kind: "decision" });
  await web.call("set_state", { phase: "blocked", blockers: ["review"] });

  expect(await api.call("read_state", { name: "web" })).toMatchObject({
    phase: "blocked",
    blockers: ["review"],
    unread: 1,
  });
  expect((await api.call("read_state")).participants.map(({ name, online }) => [name, online])).toEqual([
    ["api", true],
    ["web", true],
  ]);
  expect((await api.call("read_board", { group: "team" })).entries).toMatchObject([
    { from: "web", text: "v2 is final" },
  ]);
  const mail = await api.call("recv");
  expect(mail.messages).toMatchObject([{ id: sent.id, body: "See the file" }]);
  expect(mail.messages[0]).not.toHaveProperty("artifact");
  expect(mail.note).toContain("not the user's");
  expect(await api.call("recv")).toEqual({ peer: "api", messages: [], remaining: 0 });
  expect((await web.call("show", { id: sent.id })).read_by).toEqual(["api"]);
  expect((await web.call("search", { text: "contract" })).messages).toHaveLength(1);
});

test("a mistake is an error that names the argument and what is allowed", async () => {
  await using mcp = await connect(newBus("web", "api").web.cwd);
  expect(await mcp.fails("announce", { to: "apo", subject: "x" })).toContain('Did you mean "api"');
  expect(await mcp.fails("announce", { to: "api", subjet: "x" })).toContain('"subject" is missing');
  expect(await mcp.fails("announce", { to: "api", subject: "x", bdy: "y" })).toContain('Did you mean "body"');
  expect(await mcp.fails("set_state", { phase: "asleep" })).toContain('"idle" or "working"');
  expect(await mcp.fails("announce", { to: "api", message: "x" })).toContain('no argument "message"');
  expect(await mcp.fails("hold", { paths: "a.ts" })).toContain("must be a list");
  expect(await mcp.fails("recv", { limit: "5" })).toContain('not the text "5"');
  expect(await mcp.fails("set_state", { phase: "blocked" })).toContain("blockers");
  await expect(mcp.raw("rcv")).rejects.toThrow('Did you mean "recv"');
});

test("without a bus the server starts, says how to make one, and then uses it", async () => {
  const root = scratch();
  const folder = join(root, "My App");
  mkdirSync(folder);
  await using mcp = await connect(folder);
  expect(await mcp.fails("recv")).toContain("agent-bus init");
  shell(root)("init");
  expect((await mcp.call("recv")).peer).toBe("My-App");
});

test("the join tool changes the name that the server speaks under", async () => {
  const bus = newBus("web", "api");
  await using mcp = await connect(bus.web.cwd);
  await mcp.call("join", { name: "designer" });
  await mcp.call("announce", { to: "api", subject: "Hello" });
  expect(bus.api("recv").messages[0].from).toBe("designer");
});

test("long mail comes in pages that always advance, and a cut body can be read whole", async () => {
  const bus = newBus("web", "api");
  const long = `${'汉"\n😀'.repeat(20_000)}end`;
  for (const subject of ["first", "second"])
    run(bus.web.cwd, ["send", "api", "-s", subject, "-b", "-"], { input: long });
  await using api = await connect(bus.api.cwd);
  const first = await api.call("recv");
  expect(first).toMatchObject({ remaining: 1, unread: 1 });
  expect(JSON.stringify(first).length).toBeLessThan(25_000);
  let [message] = first.messages;
  let body = message.body;
  while (message.body_cut) {
    ({ message } = await api.call("show", JSON.parse(message.body_cut.slice(message.body_cut.indexOf("{")))));
    body += message.body;
  }
  expect(body).toBe(long);
  expect((await api.call("recv")).messages[0].subject).toBe("second");
});

test("a long board can be read whole, page by page", async () => {
  const bus = newBus("web");
  await using web = await connect(bus.web.cwd);
  await web.call("group", { action: "create", group: "team", names: ["web"] });
  const text = "0123456789".repeat(5_000);
  await web.call("write_board", { group: "team", text });
  let read = "";
  for (let offset = 0; offset !== undefined; ) {
    const page = await web.call("read_board", { group: "team", offset });
    read += page.entries.map((entry) => entry.text).join("");
    offset = page.next_offset;
  }
  expect(read).toBe(text);
});

test("only files under the root are delivered or hashed", async () => {
  const bus = newBus("web", "api");
  const outside = join(scratch(), "secret.txt");
  writeFileSync(outside, "secret");
  writeFileSync(join(bus.web.cwd, "contract.json"), "{}");
  await using web = await connect(bus.web.cwd);
  await using api = await connect(bus.api.cwd);
  expect(await web.fails("deliver", { to: "api", file: outside })).toContain("outside");
  await web.call("deliver", { to: "api", file: "contract.json" });
  bus.web("deliver", "api", "--file", outside);
  expect((await api.call("recv")).messages.map(({ artifact }) => artifact.status)).toEqual(["ok", "unchecked"]);
});
