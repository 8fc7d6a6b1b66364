import { expect, test } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { newBus, run, scratch, shell } from "../support/bus.ts";
import { commitAll, git, HAS_GIT } from "../support/git.ts";

test("each folder speaks under its own name, from any depth", () => {
  const { root, api } = newBus("web", "api");
  mkdirSync(join(api.cwd, "src"));
  expect(shell(join(api.cwd, "src"))("whoami")).toMatchObject({ name: "api", root });
});

test("--peer outranks AGENT_BUS_PEER, which outranks the folder", () => {
  const { root, web } = newBus("web", "api", "render");
  const env = { AGENT_BUS_PEER: "api", AGENT_BUS_ROOT: root };
  expect(run(web.cwd, ["whoami", "--json"], { env }).json.name).toBe("api");
  expect(run(scratch(), ["--peer", "render", "whoami", "--json"], { env }).json.name).toBe("render");
});

test("two names in one folder are refused until one is made the default", () => {
  const { web } = newBus("web");
  web("join", "designer");
  expect(web.fails("recv").message).toMatch(/"web" and "designer".*--default/);
  web("join", "web", "--default");
  expect(web("whoami").name).toBe("web");
});

test("a mistyped name is an error that names the nearest, and makes no mailbox", () => {
  const { web, path } = newBus("web", "engineer");
  expect(web.fails("send", "enginer", "-s", "x").message).toContain('Did you mean "engineer"?');
  expect(web.fails("recv", "--peer", "wbe").message).toContain('Did you mean "web"?');
  for (const name of ["enginer", "wbe"]) expect(existsSync(path("participants", name))).toBe(false);
});

test("names are matched without regard to case or Unicode form", () => {
  const { top } = newBus();
  top("join", "Café");
  expect(top("join", "CAFE\u0301")).toMatchObject({ name: "Café", created: false });
  for (const name of ["con", "a/b", "..", "a@b", "x".repeat(64), "dot.", "-"])
    expect(top.fails("join", name).code).toBe("invalid_name");
});

test("sends to one who left are refused, and its mail is there when it returns", () => {
  const { web, api } = newBus("web", "api");
  web("send", "api", "-s", "Before");
  api("leave");
  expect(web.fails("send", "api", "-s", "After").code).toBe("participant_left");
  expect(web("list").participants).toMatchObject([{ name: "web" }]);
  api("join", "api");
  expect(api.subjects()).toEqual(["Before"]);
});

test.if(HAS_GIT)("a linked worktree shares the main checkout's bus, but not its name", () => {
  const root = scratch();
  git(root, "init", "-q");
  const main = shell(root);
  main("init");
  main("join", "lead");
  commitAll(root);
  expect(git(root, "ls-files")).toBe("bus.json\n");
  for (const [name, folder] of [
    ["outside", join(scratch(), "feature")],
    ["inside", join(root, ".worktrees", "fix")],
  ]) {
    git(root, "worktree", "add", "-q", folder);
    const worktree = shell(folder);
    expect(worktree.fails("whoami")).toMatchObject({
      code: "no_peer",
      message: `This folder has no name on the bus in ${root}. Join with: agent-bus join NAME (or speak as yourself with --peer user)`,
    });
    expect(worktree("join", name).root).toBe(root);
    main("send", name, "-s", "One bus");
    expect(worktree.subjects()).toEqual(["One bus"]);
    expect(existsSync(join(folder, ".agent-bus"))).toBe(false);
  }
});

test("outside a bus, a command says how to make one; init is safe to repeat", () => {
  const folder = shell(scratch());
  expect(folder.fails("list").message).toContain("agent-bus init");
  expect(folder("init", "--name", "first").name).toBe("first");
  expect(folder("init", "--name", "second")).toMatchObject({ name: "first", created: false });
});

test("init in a participant's folder keeps its bus, and elsewhere says which bus it hides", () => {
  const { root, web } = newBus("web");
  expect(web("init")).toEqual({ root, name: "my-thing", created: false });
  expect(web("whoami").root).toBe(root);
  const inner = join(web.cwd, "inner");
  mkdirSync(inner);
  expect(shell(inner)("init")).toMatchObject({ root: inner, created: true, hides: root });
  expect(web("init", "--root", ".")).toMatchObject({ root: web.cwd, created: true });
});
