import { expect, test } from "bun:test";
import { dealWith, office } from "../status/support.ts";
import { scratch } from "../support/bus.ts";
import { startPanel, tidyUp } from "./support.ts";

tidyUp();

test("a command that the panel shows works in any folder", async () => {
  const o = office({}, "web");
  o.person("join", "ada", "--role", "person");
  o.as("web")("ask", "ada", "Plan A or B?");
  const panel = await startPanel(o, { args: ["--no-open"], env: o.env });
  dealWith(o, (await panel.call("status")).needs_you[0], scratch());
  expect(o.needs()).toEqual([]);
});
