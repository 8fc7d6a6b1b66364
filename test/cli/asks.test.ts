import { expect, test } from "bun:test";
import { newBus, until } from "../support/bus.ts";

test("ask --wait prints the answer, which is then read", async () => {
  const { web, api } = newBus("web", "api");
  const asking = web.start("ask", "api", "-s", "Done?", "--wait", "1m", "--json");
  const [ask] = api("recv", "--wait", "1m").messages;
  api("answer", ask.id, "-s", "Yes");
  expect((await asking.done).json).toMatchObject({
    request_id: ask.id,
    answer: { kind: "answer", in_reply_to: ask.id, subject: "Yes" },
  });
  expect(web.subjects()).toEqual([]);
});

test("a wait that runs out exits 124 and withdraws nothing", () => {
  const { web, api } = newBus("web", "api");
  const { status, json } = web.run("ask", "api", "-s", "Done?", "--wait", "0.05s", "--json");
  expect([status, json.answer]).toEqual([124, null]);
  expect(api("pending").to_me).toMatchObject([{ id: json.request_id }]);
  const quiet = web.run("recv", "--wait", "0.05s", "--json");
  expect([quiet.status, quiet.json.messages]).toEqual([124, []]);
});

test("an ask stays pending after it is read, until it is answered", () => {
  const { web, api } = newBus("web", "api");
  const { id } = web("ask", "api", "-s", "Done?");
  api("recv");
  expect(api("pending")).toMatchObject({ to_me: [{ id }], from_me: [] });
  expect(web("pending")).toMatchObject({ to_me: [], from_me: [{ id }] });
  api("answer", id, "-s", "Yes");
  for (const each of [web, api]) expect(each("pending")).toEqual({ to_me: [], from_me: [] });
});

test("wait finds an answer that recv took, and refuses a made-up id", () => {
  const { web, api } = newBus("web", "api");
  const { id } = web("ask", "api", "-s", "Done?");
  api("answer", id, "-s", "Yes");
  expect(api.subjects()).toEqual([]);
  expect(web.subjects()).toEqual(["Yes"]);
  expect(web("wait", id).answer.subject).toBe("Yes");
  expect(web.fails("wait", "20200101T000000Z-00000000").code).toBe("unknown_message");
  expect(web.fails("wait", "../../bus").code).toBe("invalid_id");
});

test("only its recipient answers an ask, and only an ask is answered", () => {
  const { web, api, render } = newBus("web", "api", "render");
  expect(render.fails("answer", web("ask", "api", "-s", "Done?").id, "-s", "Yes").code).toBe("not_recipient");
  expect(api.fails("answer", web("send", "api", "-s", "Note").id, "-s", "Yes").code).toBe("not_an_ask");
  expect(web.subjects()).toEqual([]);
});

test("an expired ask is listed apart and can no longer be answered", async () => {
  const { web, api } = newBus("web", "api");
  const { id, expires_at } = web("ask", "api", "-s", "Quick?", "--ttl", "0.05s");
  await until(() => Date.now() > Date.parse(expires_at));
  expect(api("list").participants[0]).toMatchObject({ name: "api", unread: 0 });
  expect(api("pending").to_me).toEqual([]);
  expect(api("recv")).toMatchObject({ messages: [], expired: [{ id }] });
  expect(api.fails("answer", id, "-s", "Late").code).toBe("ask_expired");
  expect(web.run("wait", id, "--json").json).toMatchObject({ answer: null, expired: true });
});
