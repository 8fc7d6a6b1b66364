// `git clean -fdx` takes the bus's folder, and with it the flags by which a sender knows whom mail may wake.
import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { until } from "../support/bus.ts";
import { team } from "./support.ts";

test("mail wakes a participant that has joined again", () => {
  const { top, web, api, path } = team({ bot: "echo awake" });
  top("wake", "api", "--agent", "bot");
  rmSync(path(), { recursive: true });
  web("join", "web");
  api("join", "api");
  web("ask", "api", "-s", "job");
  expect(web.mail().map(({ body }) => body)).toEqual(["awake"]);
});

test("a process that stays puts the flags back", async () => {
  const { top, web, path } = team({ bot: "echo awake" });
  top("wake", "api", "--agent", "bot");
  const watcher = web.start("watch");
  for (const _ of [1, 2]) {
    rmSync(path("wake"), { recursive: true });
    await until(() => existsSync(path("wake/bound/api")));
  }
  watcher.kill("SIGTERM");
  await watcher.done;
});
