import { expect, test } from "bun:test";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { leave } from "../../../src/bus/participants/ending.ts";
import { join } from "../../../src/bus/participants/participants.ts";
import { openBus } from "../../../src/config/which-bus.ts";
import { newBus, until } from "../../support/bus.ts";

const RUN = "run-0000000a";

function teamWithRun() {
  const bus = newBus("web");
  join(openBus(bus.root), RUN, { kind: "run" });
  bus.top("group", "create", "team");
  bus.top("group", "add", "team", "web", RUN);
  bus.web("send", "#team", "-s", "Hello");
  return bus;
}

test("a run leaves its groups as it ends", () => {
  const bus = teamWithRun();
  leave(openBus(bus.root), RUN);
  expect(bus.top("group", "ls").groups[0].members).toEqual(["web"]);
});

test("a run that was killed as it left is gone once it leaves again", () => {
  const bus = teamWithRun();
  leave(openBus(bus.root), RUN);
  writeFileSync(bus.path("running", RUN), "");
  leave(openBus(bus.root), RUN);
  expect(readdirSync(bus.path("running"))).toEqual([]);
});

test("a group that still lists a run whose folder is gone passes doctor, and gc cleans it", async () => {
  const bus = teamWithRun();
  for (const folder of ["runs", "running"]) rmSync(bus.path(folder, RUN), { recursive: true });
  bus.top("doctor");
  await until(() => bus.top("gc", "--older-than", "0s") && readdirSync(bus.path("groups/team/broadcast")).length === 0);
  expect(bus.top("group", "ls").groups[0].members).toEqual(["web"]);
});
