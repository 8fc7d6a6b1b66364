import { expect, test } from "bun:test";
import { newBus, run, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

const request = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const HELLO = request(1, "initialize", {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "test", version: "1" },
});

test("a blocking ask gets its answer while other calls go on, and reports progress", async () => {
  const bus = newBus("web", "api");
  await using web = await connect(bus.web.cwd);
  await using api = await connect(bus.api.cwd);
  const progress = [];
  const asked = web.call(
    "ask",
    { to: "api", subject: "Done?" },
    { onprogress: ({ message }) => progress.push(message) },
  );
  const [ask] = (await api.call("recv", { wait_s: 30 })).messages;
  expect((await web.call("pending")).from_me).toHaveLength(1);
  await api.call("answer", { request_id: ask.id, subject: "Yes" });
  const result = await asked;
  expect(result).toMatchObject({ request_id: ask.id, answer: { subject: "Yes" } });
  expect(result.unread).toBeUndefined();
  expect(progress[0]).toContain("Waiting");
  expect((await web.call("recv")).messages).toEqual([]);
});

test("a timeout is a normal result, and wait carries on", async () => {
  const bus = newBus("web", "api");
  await using web = await connect(bus.web.cwd);
  const { request_id, answer } = await web.call("ask", { to: "api", subject: "Done?", timeout_s: 0.05 });
  expect(answer).toBeNull();
  bus.api("answer", request_id, "-s", "Yes");
  expect((await web.call("wait", { request_id })).answer.subject).toBe("Yes");
});

test("the answer to a cancelled ask is still unread", async () => {
  const bus = newBus("web", "api");
  await using web = await connect(bus.web.cwd);
  const cancel = new AbortController();
  const asked = web.raw("ask", { to: "api", subject: "Done?" }, { signal: cancel.signal }).catch(() => "cancelled");
  const ask = await until(() => bus.api("pending").to_me[0]);
  cancel.abort();
  expect(await asked).toBe("cancelled");
  await web.client.ping();
  bus.api("answer", ask.id, "-s", "Yes");
  expect((await web.call("recv")).messages).toMatchObject([{ subject: "Yes" }]);
});

test("two agents that ask each other at once both return with the other's question", async () => {
  const bus = newBus("web", "api");
  await using web = await connect(bus.web.cwd);
  await using api = await connect(bus.api.cwd);
  const [fromWeb, fromApi] = await Promise.all([
    web.call("ask", { to: "api", subject: "Which field?" }),
    api.call("ask", { to: "web", subject: "Which browser?" }),
  ]);
  expect(fromWeb).toMatchObject({ answer: null, questions: [{ subject: "Which browser?" }] });
  expect(fromApi).toMatchObject({ answer: null, questions: [{ subject: "Which field?" }] });
  const again = web.call("wait", { request_id: fromWeb.request_id });
  await api.call("answer", { request_id: fromWeb.request_id, subject: "createdAt" });
  expect((await again).answer.subject).toBe("createdAt");
});

test("when the host closes stdin during a blocking recv, the server exits and later mail stays unread", async () => {
  const bus = newBus("web", "api");
  const server = bus.api.start("mcp");
  server.stdin.write(
    HELLO + request(2, "tools/call", { name: "recv", arguments: { wait_s: 600 } }) + request(3, "ping"),
  );
  await until(() => server.output().includes('"id":3'));
  server.stdin.end();
  expect((await server.done).status).toBe(0);
  bus.web("send", "api", "-s", "Late");
  expect(bus.api.subjects()).toEqual(["Late"]);
});

test("piped requests are all answered, and nothing but protocol goes to stdout", () => {
  const bus = newBus("web", "api");
  const announce = request(2, "tools/call", { name: "announce", arguments: { to: "api", subject: "Piped" } });
  const { stdout } = run(bus.web.cwd, ["mcp"], { input: `${HELLO}not json\r\n\n${announce.trim()}` });
  const replies = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(replies.map(({ id, error }) => id ?? error.code).sort()).toEqual([-32700, 1, 2]);
  expect(bus.api.subjects()).toEqual(["Piped"]);
});
