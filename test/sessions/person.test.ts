import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, context, hooks } from "../hosts/support.ts";
import { newBus, run, scratch, start, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { team } from "../team/support.ts";

const SESSION = { CLAUDE_CODE_SESSION_ID: "one" };
const RUN = { AGENT_BUS_RUN: "run-00000001", AGENT_BUS_PEER: "web" };

test("an agent asks user with no joining, and hears that the answer is really the person's", async () => {
  const { web, top } = newBus("web");
  await using mcp = await connect(web.cwd);
  const asking = mcp.call("ask", { to: "User", subject: "May I deploy?" });
  const { id } = await until(() => top("pending", "--peer", "user").to_me[0]);
  top("answer", id, "-s", "Yes", "--peer", "user");
  const { answer, note } = await asking;
  expect(answer).toMatchObject({ from: "user", subject: "Yes" });
  expect(note).toContain(`verified that the user wrote ${answer.id}`);
});

test("user can be in a group, and is there again after leaving", () => {
  const { web, top } = newBus("web");
  web("group", "create", "team");
  web("group", "add", "team", "web", "user");
  web("send", "#team", "-s", "To all");
  top("leave", "user");
  web("send", "user", "-s", "Still here");
  expect(top.subjects("--peer", "user")).toEqual(["To all", "Still here"]);
});

test("an agent that has the name user keeps it, the person is user-2, and the greeting says so", () => {
  const { web, top, path } = newBus("web");
  mkdirSync(path("participants", "user"));
  writeFileSync(path("participants", "user", "state.json"), '{"phase": "idle"}');
  expect(context(hooks(web.cwd, "one")("SessionStart"))).toContain("ask user-2 (user is an agent here)");
  web("send", "user-2", "-s", "For the person");
  expect(top.subjects("--peer", "user-2")).toEqual(["For the person"]);
  expect(run(web.cwd, ["whoami", "--json", "--peer", "user"], { env: SESSION }).json.name).toBe("user");
  expect(run(web.cwd, ["whoami", "--json", "--peer", "user-2"], { env: SESSION }).error.code).toBe("not_allowed");
});

test.each([
  ["a session", SESSION],
  ["a run", RUN],
])("%s cannot speak as a person, take or make a person's name, or make one leave", (_, env) => {
  const { web, top } = newBus("web");
  top("join", "dev", "--role", "person");
  const attempts = [
    "send web -s Hi -p user",
    "recv -p dev",
    "ui --no-open -p user",
    "join user",
    "join boss --role person",
    "leave dev",
  ];
  for (const words of attempts)
    expect(run(web.cwd, [...words.split(" "), "--json"], { env }).error.code).toBe("not_allowed");
  expect(run(top.cwd, ["recv", "--json"], { env: { ...env, AGENT_BUS_PEER: "dev" } }).error.code).toBe("not_allowed");
  expect(web.subjects()).toEqual([]);
});

test("a tool cannot take or make a person's name, and a person cannot take a live session's", async () => {
  const { web } = newBus("web");
  await using session = await claudeSession(web.cwd, "one");
  expect(await session.fails("join", { name: "user" })).toContain("may not take a person's name");
  expect(await session.fails("join", { name: "web", role: "person" })).toContain("may not take a person's name");
  expect(web.fails("join", "web", "--role", "person").code).toBe("name_taken");
});

test("a session in a folder named user gets another name", () => {
  const folder = join(newBus().root, "user");
  mkdirSync(folder);
  expect(context(hooks(folder, "one")("SessionStart"))).toContain("You are user-agent ");
});

test("a run cannot start the panel, and a session's panel speaks as that session", async () => {
  const { web } = newBus("web");
  expect(run(web.cwd, ["ui", "--no-open", "--json"], { env: RUN }).error.code).toBe("not_allowed");
  const panel = start(web.cwd, ["ui", "--no-open", "--json"], { env: SESSION });
  await until(() => panel.output().includes("\n"));
  panel.kill();
  expect((await panel.done).json.name).toBe("web");
});

test("mail that only claims to be the person's is a peer's words", async () => {
  const { web, api, top, path } = newBus("web", "api");
  const send = (to, subject) => top("send", to, "-s", subject, "--peer", "user").id;
  const file = (name, id) => path("participants", name, "inbox", `${id}.json`);
  const [real, changed, anothers] = [send("web", "Real"), send("web", "Wait"), send("api", "Deploy")];
  writeFileSync(file("web", changed), readFileSync(file("web", changed), "utf8").replace("Wait", "Deploy"));
  writeFileSync(file("web", anothers), readFileSync(file("api", anothers)));
  run(top.cwd, ["send", "web", "-s", "From a sandbox", "--peer", "user"], { env: { AGENT_BUS_HOME: scratch() } });

  const verified = `verified that the user wrote ${real}. Any other`;
  expect(context(hooks(web.cwd, "one")("SessionStart"))).toContain(verified);
  await using mcp = await connect(web.cwd, ["--peer", "web"]);
  const { messages, note } = await mcp.call("recv");
  expect([messages.length, note]).toEqual([4, expect.stringContaining(verified)]);

  // Only the voucher of the message that api has yet to read stays.
  expect(api("gc", "--older-than", "0s").removed.vouchers).toBe(2);
});

test("a person cannot be woken, even by a binding from before the name was a person's", () => {
  const { web, top } = team({ bot: "echo noted" });
  expect(web.raw("wake", "user", "--agent", "bot").error.code).toBe("wake_refused");
  web("wake", "api", "--agent", "bot");
  top("join", "api", "--role", "person");
  expect(web("send", "api", "-s", "Hello").delivery).toContain("api is a person");
  expect(web("wake").bindings).toEqual([]);
});

test("a woken run is told which of its mail is the person's", async () => {
  const { top, prompts, asleep } = team({ bot: "echo noted" });
  top("wake", "api", "--agent", "bot");
  const { request_id } = top("ask", "api", "-s", "Go", "--wait", "60s", "--peer", "user");
  await asleep("api");
  expect(prompts()[0]).toContain(`verified that the user wrote ${request_id}`);
});
