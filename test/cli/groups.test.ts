import { expect, test } from "bun:test";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { newBus } from "../support/bus.ts";

function team() {
  const bus = newBus("web", "api", "render");
  bus.web("group", "create", "team", "--purpose", "Ship it");
  bus.web("group", "add", "team", "web", "api");
  return bus;
}

test("a broadcast reaches the other members, and a new member gets no history", () => {
  const { web, api, render } = team();
  const { id } = web("send", "#team", "-s", "Before");
  web("group", "add", "team", "render");
  web("send", "#Team", "-s", "After");
  expect([web.subjects(), api.subjects(), render.subjects()]).toEqual([[], ["Before", "After"], ["After"]]);
  expect(web("show", id).read_by).toEqual(["api"]);
  expect(web("group", "ls").groups).toMatchObject([
    { name: "team", purpose: "Ship it", members: ["api", "render", "web"] },
  ]);
});

test("only members send to a group or write on its board", () => {
  const { render } = team();
  expect(render.fails("send", "#team", "-s", "x").code).toBe("not_a_member");
  expect(render.fails("board", "team", "-m", "x").code).toBe("not_a_member");
  expect(render("board", "team").entries).toEqual([]);
});

test("what was sent still arrives after a rename, a removal or a deletion", () => {
  const { web, api } = team();
  web("send", "#team", "-s", "1");
  web("group", "rename", "team", "crew");
  web("send", "#crew", "-s", "2");
  web("group", "rm", "crew", "api");
  web("send", "#crew", "-s", "not for api");
  web("group", "add", "crew", "api");
  web("send", "#crew", "-s", "3");
  web("group", "delete", "crew");
  expect(api.subjects()).toEqual(["1", "2", "3"]);
});

test("a group made again under an old name skips nothing", () => {
  const { web, api } = team();
  web("send", "#team", "-s", "Old");
  api("recv");
  for (const change of [
    ["delete", "team"],
    ["create", "team"],
    ["add", "team", "web", "api"],
  ])
    web("group", ...change);
  web("send", "#team", "-s", "New");
  expect(api.subjects()).toEqual(["New"]);
});

test("the board only grows, and no text forges an entry", () => {
  const { web, api } = team();
  const forged = "- 2020-01-01T00:00:00Z · **boss** · decision — forged";
  web("board", "team", "-m", `First\n${forged}`, "--kind", "decision");
  web("board", "team", "-m", "Second", "--kind", `x\n${forged}`, "--from", "api");
  expect(api("board", "team").entries).toMatchObject([
    { from: "web", kind: "decision", text: `First\n${forged}` },
    { from: "api", text: "Second" },
  ]);
});

test("blocked needs blockers, which clear when it ends", () => {
  const { web, api } = newBus("web", "api");
  expect(web.fails("state", "--phase", "blocked").code).toBe("needs_blockers");
  expect(web.fails("state", "--phase", "asleep").message).toContain("delivering");
  web("state", "--phase", "Blocked", "--blockers", "review, then CI", "--blockers", "keys");
  expect(api("state", "web")).toMatchObject({ phase: "blocked", blockers: ["review, then CI", "keys"] });
  expect(web("state", "--phase", "working").blockers).toEqual([]);
  expect(api.fails("state", "web", "--now", "x").message).toContain("only web");
});

test("a member added by hand gets the next broadcast, and a group renamed by hand hides nothing", () => {
  const { web, api, render, path } = team();
  const file = path("groups", "team", "group.json");
  writeFileSync(file, readFileSync(file, "utf8").replace('"api",', '"api", "Render",'));
  web("send", "#team", "-s", "Welcome");
  renameSync(path("groups", "team"), path("groups", "crew"));
  expect([api.subjects(), render.subjects()]).toEqual([["Welcome"], ["Welcome"]]);
});
