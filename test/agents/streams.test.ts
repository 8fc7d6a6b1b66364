import { describe, expect, test } from "bun:test";
import { createServer } from "node:http";
import fc from "fast-check";
import { FAMILIES } from "../../src/vendors/table.ts";
import { scratch } from "../support/bus.ts";
import { ANSWER, bytesOf, cutAt, drive, TURNS } from "./streams.ts";

const SEEDED = { seed: 1, numRuns: 10 };
const offsetsIn = (size) => fc.array(fc.nat(size), { minLength: 1, maxLength: 40, size: "max" });
const upTo = (size) => Array.from({ length: size }, (_, n) => n);
const cwd = scratch();

describe.each(Object.keys(TURNS))("the %s driver", (name) => {
  const { stream, flag, endsByExit, usage = { inputTokens: 3, outputTokens: 4 } } = TURNS[name];
  const size = bytesOf(stream).length;

  test("reads the answer and the usage, and says that the turn is over without waiting for an exit", async () => {
    const { args, told } = await drive(name, cwd);
    expect(told).toMatchObject({ answer: ANSWER, usage });
    expect(told.outcome.error).toBeUndefined();
    if (flag) expect(args).toContain(flag);
    if (name !== "generic") expect(told.concluded).toBeObject();
  });

  test("reads the same however its stream is split", async () => {
    const { told } = await drive(name, cwd);
    const same = async (offsets) => expect((await drive(name, cwd, { offsets })).told).toEqual(told);
    await fc.assert(fc.asyncProperty(offsetsIn(size), same), { ...SEEDED, examples: [[upTo(size)]] });
  });

  test("reports a crash when its stream ends at any byte before the result", async () => {
    // A result that lacks only its line end is whole.
    const lengths = upTo(endsByExit ? size : size - 1);
    for (const { told } of await Promise.all(lengths.map((length) => drive(name, cwd, { length })))) {
      expect(told.outcome).toMatchObject({ crashed: true, error: expect.stringContaining("code 1") });
    }
  });
});

describe("the opencode connect driver", () => {
  const part = (part) => ({ type: "message.part.updated", properties: { sessionID: "c1", part } });
  const events = [
    part({ id: "p", type: "text", text: ANSWER, time: { end: 1 } }),
    part({ id: "q", type: "step-finish", tokens: { input: 3, output: 4 } }),
    { type: "session.idle", properties: { sessionID: "c1" } },
  ];
  const bytes = Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));

  /** A whole stream stays open, as a real server's does. */
  async function served(pieces, staysOpen) {
    const server = createServer(async ({ url }, response) => {
      if (!url.startsWith("/event")) return void response.end(JSON.stringify({ id: "c1", directory: cwd }));
      response.flushHeaders();
      for (const piece of pieces) await new Promise((resolve) => response.write(piece, () => setImmediate(resolve)));
      if (!staysOpen) response.end();
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    try {
      return (await drive("opencode connect", cwd, { url: `http://127.0.0.1:${server.address().port}` })).told;
    } finally {
      server.closeAllConnections();
      server.close();
    }
  }

  test("reads the answer and the usage however its stream is split", async () => {
    const reads = async (offsets) => {
      const told = await served(cutAt(bytes, offsets), true);
      expect(told).toMatchObject({ answer: ANSWER, usage: { inputTokens: 3, outputTokens: 4 } });
      expect(told.outcome.error).toBeUndefined();
    };
    await fc.assert(fc.asyncProperty(offsetsIn(bytes.length), reads), { ...SEEDED, examples: [[upTo(bytes.length)]] });
  });

  test("reports a crash when its stream ends at any byte before the result", async () => {
    const fails = async (length) =>
      expect((await served([bytes.subarray(0, length)], false)).outcome).toMatchObject({ crashed: true });
    await fc.assert(fc.asyncProperty(fc.nat(bytes.length - 1), fails), { ...SEEDED, numRuns: 40 });
  });
});

test("every driver has a stream here", () => {
  const all = Object.entries(FAMILIES).flatMap(([name, { connects }]) => (connects ? [name, `${name} connect`] : name));
  expect([...Object.keys(TURNS), "opencode connect"].sort()).toEqual(all.sort());
});
