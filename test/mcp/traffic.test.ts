import { expect, test } from "bun:test";
import { newBus } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

// Its time limit is for Wine, where it takes two minutes.
test("1,000 sends and broadcasts from 4 processes are each printed once by 4 readers under one name", async () => {
  const senders = ["a", "b", "c", "d"];
  const bus = newBus("api", ...senders);
  bus.top("group", "create", "team");
  bus.top("group", "add", "team", "api", ...senders);
  let sending = true;
  const printed = [];
  const readers = senders.map(async () => {
    for (let last = false; !last; ) {
      last = !sending;
      printed.push(...(await bus.api.start("recv", "--json").done).json.messages);
    }
  });
  const sent = await Promise.all(
    senders.map(async (name) => {
      await using mcp = await connect(bus[name].cwd);
      const ids = [];
      for (let index = 0; index < 250; index++)
        ids.push((await mcp.call("announce", { to: index % 2 ? "api" : "#team", subject: `${index}` })).id);
      return ids;
    }),
  );
  sending = false;
  await Promise.all(readers);
  expect(printed.map(({ id }) => id).sort()).toEqual(sent.flat().sort());
  expect(printed.filter(({ redelivered }) => redelivered)).toEqual([]);
}, 600_000);
