import { expect, test } from "bun:test";
import * as bus from "../../src/index.ts";
import { scratch, shell } from "../support/bus.ts";

function twoAgents() {
  const root = bus.initBus(scratch(), { name: "my-thing" });
  for (const name of ["web", "api"]) bus.ensureParticipant(root, name);
  return root;
}

const codeOf = (action) => {
  try {
    action();
  } catch (error) {
    return error instanceof bus.BusError && error.code;
  }
};

test("the original's library example works, and shares its bus with the command line", () => {
  const root = twoAgents();
  bus.ensureParticipant(root, "web", { role: "前端" });
  const ask = bus.sendAsk(root, "web", "api", { subject: "迁移跑完了吗", body: "我这边要发版。", ttlHours: 2 });
  expect(Date.parse(ask.expires_at) - Date.parse(ask.created_at)).toBe(7_200_000);
  expect(bus.collect(root, "api").messages).toEqual([ask]);
  bus.patchState(root, "api", { phase: "working", now: "在跑渲染" });
  expect(shell(root)("list").participants).toMatchObject([{ now: "在跑渲染", unread: 0 }, { role: "前端" }]);
});

test("collect with a callback marks mail read only after it succeeds", async () => {
  const root = twoAgents();
  bus.sendAnnounce(root, "web", "api", { subject: "Keep me" });
  const fail = () => {
    throw new Error("handler failed");
  };
  expect(() => bus.collect(root, "api", fail)).toThrow("handler failed");
  await expect(bus.collect(root, "api", async () => fail())).rejects.toThrow("handler failed");
  // biome-ignore lint/suspicious/noThenProperty: a query builder is such an object
  const thenable = { then: (_, reject) => reject(new Error("query failed")) };
  await expect(bus.collect(root, "api", () => thenable)).rejects.toThrow("query failed");
  expect(await bus.collect(root, "api", async ({ messages }) => messages.length)).toBe(1);
  expect(bus.collect(root, "api").messages).toEqual([]);
});

test("waiting and watching take an AbortSignal", async () => {
  const root = twoAgents();
  const stop = new AbortController();
  const watching = bus.watch(root, "api", (ask) => bus.sendAnswer(root, "api", ask.id, { subject: "Yes" }), {
    signal: stop.signal,
  });
  const ask = bus.sendAsk(root, "web", "api", { subject: "Done?" });
  expect((await bus.waitForAnswer(root, "web", ask.id)).subject).toBe("Yes");
  stop.abort();
  await watching;
  const unanswered = bus.sendAsk(root, "web", "api", { subject: "And now?" });
  expect(await bus.waitForAnswer(root, "web", unanswered.id, { timeoutMs: 10 })).toBeUndefined();
  await expect(bus.waitForAnswer(root, "web", unanswered.id, { signal: stop.signal })).rejects.toThrow();
  expect(bus.pending(root, "api").to_me).toEqual([unanswered]);
});

test("the library keeps the same rules, with the same error codes", () => {
  const root = twoAgents();
  bus.createGroup(root, "team");
  bus.hold(root, "api", ["db"]);
  expect(codeOf(() => bus.sendAnnounce(root, "web", "#team", { subject: "x" }))).toBe("not_a_member");
  expect(codeOf(() => bus.sendAnnounce(root, "web", "../api", { subject: "x" }))).toBe("unknown_participant");
  expect(codeOf(() => bus.sendAnnounce(root, "web", "api", { subject: "x", body: { a: 1 } }))).toBe("invalid_input");
  expect(codeOf(() => bus.patchState(root, "web", { phase: "blocked" }))).toBe("needs_blockers");
  expect(codeOf(() => bus.hold(root, "web", ["db/schema.sql"]))).toBe("held");
  expect(codeOf(() => bus.collect(scratch(), "web"))).toBe("no_bus");
});

test("a value of the wrong type is refused, and nothing unreadable is stored", () => {
  const root = twoAgents();
  for (const call of [
    () => bus.sendAnnounce(root, "web", "api", { subject: "x", meta: "text" }),
    () => bus.sendAnnounce(root, "web", "api"),
    () => bus.sendAnnounce(root, "web", { direct: "api" }, { subject: "x" }),
    () => bus.sendAsk(root, { from: "web", to: { direct: "api" }, subject: "x" }),
    () => bus.sendDelivery(root, "web", "api", {}),
    () => bus.createGroup(root, "team", { purpose: 5 }),
    () => bus.sendAsk(root, "web", "api", { subject: "x", ttlMs: 5 }),
    () => bus.sendAnswer(root, "api", { id: "x" }, { subject: "x" }),
    () => bus.collect(undefined, "api"),
    () => bus.hold(root, "web", "a.ts"),
    () => bus.addMember(root, "team", ["web", "api"]),
    () => bus.appendBoard(root, "team", "text"),
    () => bus.readState(root),
  ])
    expect(codeOf(call)).toBe("invalid_input");
  expect(bus.collect(root, "api")).toMatchObject({ messages: [], problems: [] });
  expect(bus.list(root).problems).toBeUndefined();
});
