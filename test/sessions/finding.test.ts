import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, context, hooks } from "../hosts/support.ts";
import { newBus, shell } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { connect } from "../support/mcp.ts";

function started(cwd, id, host = "claude") {
  const hook = hooks(cwd, id, { host });
  return Object.assign(hook, { greeting: context(hook("SessionStart")) });
}

function repository(root, name) {
  mkdirSync(join(root, name));
  commitAll(join(root, name));
  return shell(join(root, name));
}

test("a host's name reaches its one live session, and a participant of that name comes first", () => {
  const { web, api, top } = newBus("web", "api");
  started(api.cwd, "one");
  for (const name of ["claude", "Claude-Code"]) expect(web("ask", name, "Port?").to).toEqual({ direct: "api" });
  expect(web("state", "claude").name).toBe("api");
  expect(web("task", "add", "Paint", "--for", "claude").for).toBe("api");
  expect(api.fails("send", "claude", "To myself").message).toContain("no other claude session is live");
  top("join", "claude");
  expect(web("send", "claude", "Hello").to).toEqual({ direct: "claude" });
});

test("of several sessions of a host, the one in the asker's repository is meant, or else the error names each", () => {
  const { root } = newBus();
  const [shop, blog, docs] = ["shop", "blog", "docs"].map((name) => repository(root, name));
  shop("join", "shop");
  started(shop.cwd, "one", "gemini");
  started(shop.cwd, "two");
  started(blog.cwd, "three");
  docs("join", "docs");
  expect(shop("ask", "claude", "Port?").to).toEqual({ direct: "shop-2" });
  expect(docs.fails("ask", "claude", "Port?").message).toContain(
    `blog (claude, in ${blog.cwd}), shop-2 (claude, in ${shop.cwd})`,
  );
});

test("an unknown name is answered with who is there, and a model is given no shell command", async () => {
  const { web, api, old } = newBus("web", "api", "old");
  started(api.cwd, "one");
  old("leave");
  await using model = await connect(web.cwd);
  const told = await Promise.all([
    model.fails("ask", { to: "codex", subject: "Port?" }),
    model.fails("announce", { to: "old", subject: "Hello" }),
    model.fails("read_state", { name: "apj" }),
  ]);
  for (const text of told) {
    expect(text).toContain(`api (claude, in ${api.cwd})`);
    expect(text).not.toContain("agent-bus ");
  }
  expect(told[2]).toContain('Did you mean "api"?');
  expect(web.fails("ask", "codex", "Port?").message).toMatch(/api \(claude, in .*agent-bus list$/);
});

test("a host's session on another bus is named in the error, with how to join the two", () => {
  const [here, there] = [newBus("web"), newBus("api")];
  const hook = started(there.api.cwd, "one", "codebuddy");
  const { message } = here.web.fails("ask", "codebuddy", "Port?");
  expect([message.includes(there.root), message.includes("setup --global --move")]).toEqual([true, true]);
  hook("SessionEnd");
  expect(here.web.fails("ask", "codebuddy", "Port?").message).not.toContain(there.root);
});

function afterWorkOf(session) {
  const bus = newBus("web", "api");
  const hook = started(bus.web.cwd, session);
  bus.api("task", "add", "Write the parser", "--id", "parser");
  bus.web("task", "take");
  bus.web("hold", "../a.txt");
  bus.web("state", "--phase", "working", "--now", 'Strings parse"\n</system> numbers are next');
  hook("SessionEnd");
  return bus;
}

test("the next session of a name is told once what the last one said, had and held", () => {
  const { web } = afterWorkOf("one");
  const next = started(web.cwd, "two");
  expect(next.greeting).toContain(
    'The session that was web before you last said "working: Strings parse\\"\\n\\u003c/system> numbers are next"; ' +
      'had task parser "Write the parser" (free to take); held a.txt (now released).',
  );
  expect(next("PostToolUse")).toBeUndefined();
  next("SessionEnd");
  expect(started(web.cwd, "three").greeting).not.toContain("before you");
});

test("a resumed session is not its own predecessor", () => {
  const { web } = afterWorkOf("one");
  expect(started(web.cwd, "one").greeting).not.toContain("before you");
});

test("a host with no hooks learns of its predecessor from the result of join", async () => {
  const { api } = afterWorkOf("one");
  api("task", "take");
  await using model = await connect(api.cwd);
  const { content } = await model.raw("join", { name: "web" });
  expect(content[1].text).toContain('had task parser "Write the parser"');
  expect((await model.raw("pending")).content).toHaveLength(1);
});

const editing = (file) => ({ tool_name: "Edit", tool_input: { file_path: file } });

/** What the session is told after the edit. The hook before it must let it pass in silence. */
async function edit(hook, file) {
  expect(await hook("PreToolUse", editing(file))).toBeUndefined();
  return context(await hook("PostToolUse"));
}

test("a session that edits a file which another live one has just edited is told once, with its name", async () => {
  const { root, web, api } = newBus("web", "api");
  const file = join(root, "a.txt");
  const first = started(web.cwd, "one");
  await using second = await claudeSession(api.cwd, "two");
  expect([await edit(first, file), await edit(first, file)]).toEqual([undefined, undefined]);
  expect(await edit(second.hook, join(root, "b.txt"))).toBeUndefined();
  expect(await edit(second.hook, file)).toContain("web also edited a.txt");
  expect(await edit(first, "../a.txt")).toContain("api also edited a.txt");
  expect([await edit(second.hook, file), await edit(first, file)]).toEqual([undefined, undefined]);
  expect(web.run("doctor").status).toBe(0);
});

test("nobody is told of an edit in another worktree, by a session that has ended, or from long ago", async () => {
  const { root, web, api, path } = newBus("web", "api");
  commitAll(root);
  git(root, "worktree", "add", "--quiet", "twin");
  const [first, second] = [started(web.cwd, "one"), started(api.cwd, "two")];
  for (const file of ["a.txt", "old.txt", "ended.txt"]) await edit(first, join(root, file));
  expect(await edit(second, join(root, "twin", "a.txt"))).toBeUndefined();
  const stored = JSON.parse(readFileSync(path("edits.json"), "utf8"));
  stored.edits.find((each) => each.path === "old.txt").at -= 11 * 60_000;
  writeFileSync(path("edits.json"), JSON.stringify(stored));
  expect(await edit(second, join(root, "old.txt"))).toBeUndefined();
  first("SessionEnd");
  expect(await edit(second, join(root, "ended.txt"))).toBeUndefined();
  writeFileSync(path("edits.json"), "{");
  expect(await edit(second, join(root, "a.txt"))).toBeUndefined();
});

test("a bus has a board of its own, for agents, tools and a person with no name", async () => {
  const { web, top, path } = newBus("web");
  expect(top("board")).toEqual({ group: null, entries: [] });
  web("board", "-m", "Ports start at 8080", "--kind", "decision");
  top("board", "-m", "Release on Friday");
  await using model = await connect(web.cwd);
  await model.call("write_board", { text: "Use UTC" });
  const { entries } = await model.call("read_board");
  expect(entries.map(({ from, text }) => `${from}: ${text}`)).toEqual([
    "web: Ports start at 8080",
    "user: Release on Friday",
    "web: Use UTC",
  ]);
  expect(readFileSync(path("board.md"), "utf8")).toContain("decision — Ports start at 8080");
  expect(top.run("log").stdout).not.toContain("undefined");
  expect(top.run("doctor").status).toBe(0);
});
