// AGENT_BUS_TEST_COMMAND is Deno with only the permissions that docs/install.md gives for the bus.
import { expect, test } from "bun:test";
import { newBus } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("the bus and its MCP tools need no network and start no programs", async () => {
  const { web, api } = newBus("web", "api");
  await using server = await connect(api.cwd, ["--tools", "bus"]);
  const mail = server.call("recv", { wait_s: 50 });
  web("send", "api", "-s", "Hello");
  expect((await mail).messages[0].subject).toBe("Hello");
  expect(web("state", "--phase", "working").phase).toBe("working");
});
