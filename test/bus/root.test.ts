import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, scratch, shell } from "../support/bus.ts";
import { git, HAS_GIT } from "../support/git.ts";

test.if(HAS_GIT)("git stash -u leaves the bus, its name and its holds, and the stash can be popped", () => {
  const { root, web, api } = newBus("web", "api");
  git(root, "init", "-q");
  writeFileSync(join(root, ".git", "info", "exclude"), ".bus-peer\n");
  git(root, "commit", "-qm", "First", "--allow-empty");
  api("hold", "../a.txt");
  web("send", "api", "-s", "Kept");
  const { id } = JSON.parse(readFileSync(join(root, "bus.json"), "utf8"));
  git(root, "stash", "-qu");
  expect(existsSync(join(root, "bus.json"))).toBe(false);
  expect(api.subjects()).toEqual(["Kept"]);
  expect(web.run("guard", "../a.txt").stdout).toContain("held by api");
  expect(shell(root)("init")).toMatchObject({ name: "my-thing", created: false });
  git(root, "stash", "pop", "-q");

  git(root, "clean", "-qfd");
  expect(web.run("doctor").stdout).toContain("bus.json is missing");
  web("doctor", "--fix");
  expect(JSON.parse(readFileSync(join(root, "bus.json"), "utf8"))).toMatchObject({ name: "my-thing", id });
});

test("an empty bus folder marks nothing, even beside another program's bus.json", () => {
  const { root, web } = newBus("web");
  mkdirSync(join(web.cwd, ".agent-bus"));
  expect(web("whoami").root).toBe(root);
  const other = scratch();
  mkdirSync(join(other, ".agent-bus"));
  writeFileSync(join(other, "bus.json"), '{"route": 12}');
  expect(shell(other).fails("list").code).toBe("no_bus");
  expect(shell(other).fails("init").code).toBe("not_a_bus");
});
