import { expect, test } from "bun:test";
import { run } from "../support/bus.ts";
import { bridge, script } from "./support.ts";

test("a run that waits for a held file is not idle", () => {
  const waiter = script("waiter", '"$@" hold schema.sql --peer web --wait 5s > /dev/null; echo $?');
  const agents = bridge({ descriptors: [waiter] });
  for (const args of [["init"], ["join", "api"], ["join", "web"], ["hold", "schema.sql", "--peer", "api"]])
    run(agents.project, args);
  expect(agents.finish("waiter", "go", "--idle-timeout", "2s")).toMatchObject({ status: "completed", text: "124" });
});
