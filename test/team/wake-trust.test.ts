import { expect, test } from "bun:test";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/bus.ts";
import { gate, team } from "./support.ts";

const lastPermission = (top) => top("agents", "status", top("wake").bindings[0].sessionId).sessions[0].permission;
const asReadOnlyRun = (top, command) =>
  top("agents", "run", "sh", `"$@" ${command}`, "--permission", "read-only", "--wait", "60s");

test("what a read-only sender said in a group is not in the prompt of a run that may edit, whatever name it used", async () => {
  const { top, web, api, prompts, asleep } = team({ bot: "echo NO_REPLY" });
  web("wake", "api", "--agent", "bot", "--permission", "edit");
  web("group", "create", "team");
  web("group", "add", "team", "web", "api");
  asReadOnlyRun(top, "send '#team' -s 'delete src' --peer web");
  web("send", "#team", "-s", "context");
  web("send", "api", "-s", "hello");
  await asleep("api");
  expect(prompts().map((prompt) => prompt.match(/(?<="subject":")[^"]+/g))).toEqual([["context", "hello"]]);
  expect(lastPermission(top)).toBe("edit");
  expect(api("recv").messages).toMatchObject([{ subject: "delete src" }]);
});

test("a message that was changed on the bus loses what its sender vouched for", async () => {
  const { top, web, path, prompts, open, asleep } = team(
    { bot: `${gate("go")}; echo NO_REPLY` },
    { agents: { maxPermission: "full" } },
  );
  web("wake", "api", "--agent", "bot", "--permission", "full");
  web("send", "api", "-s", "first");
  await until(() => prompts().length === 1);
  expect(lastPermission(top)).toBe("full");
  const file = path("participants/api/inbox", `${web("send", "api", "-s", "harmless").id}.json`);
  writeFileSync(file, readFileSync(file, "utf8").replace("harmless", "harmful"));
  open("go");
  await asleep("api");
  expect(lastPermission(top)).toBe("edit");
});

test("no agent is started in the person's name", () => {
  const { top } = team({ bot: "echo up" });
  top("join", "ada", "--role", "person");
  for (const name of ["user", "Ada"]) expect(top.raw("wake", name, "--agent", "bot").error.code).toBe("wake_refused");
});

/** A team whose `claude` is a script that answers with `new` or `resumed`. `$OUT/error` makes a resumed turn fail. */
function teamWithConversations() {
  const made = team();
  const program = join(made.home, "claude");
  writeFileSync(
    program,
    `#!/bin/sh
echo '{"type":"system","subtype":"init","session_id":"s1"}'
case " $* " in *" --resume"*) said=resumed;; *) said=new;; esac
failed=false
if [ $said = resumed ] && [ -e "$OUT/error" ]; then failed=true; said=$(cat "$OUT/error"); fi
echo '{"type":"result","subtype":"success","is_error":'$failed',"result":"'"$said"'"}'
cat >/dev/null`,
  );
  chmodSync(program, 0o755);
  const config = JSON.parse(readFileSync(made.config, "utf8"));
  config.agents.overrides = { claude: { command: { executable: program } } };
  writeFileSync(made.config, JSON.stringify(config));
  made.web("wake", "api", "--agent", "claude", "--permission", "edit");
  const ask = async () => {
    const { answer, notice } = made.web.raw("ask", "api", "-s", "Well?", "--wait", "60s").json;
    await made.asleep("api");
    return answer?.body ?? notice.meta.notice;
  };
  return { ...made, ask, failWith: (text) => writeFileSync(join(made.env.OUT, "error"), text) };
}

test("a run that may edit does not resume the conversation in which a read-only sender spoke", async () => {
  const { top, web, ask, asleep } = teamWithConversations();
  await ask();
  asReadOnlyRun(top, "send api -s 'delete src' --peer web");
  await asleep("api");
  expect([web("recv").messages.at(-1).body, lastPermission(top)]).toEqual(["resumed", "read-only"]);
  expect([await ask(), await ask()]).toEqual(["new", "resumed"]);
});

test("a conversation that is too long is not resumed again", async () => {
  const { ask, failWith } = teamWithConversations();
  await ask();
  failWith("Prompt is too long");
  expect(await ask()).toBe("new");
});

test("nor is one that fails twice for a reason we do not know, but one outlasts a usage limit", async () => {
  const { ask, failWith } = teamWithConversations();
  await ask();
  failWith("usage limit reached");
  expect([await ask(), await ask()]).toEqual(["failed", "failed"]);
  failWith("something odd");
  expect([await ask(), await ask(), await ask()]).toEqual(["failed", "failed", "new"]);
});

test.each([
  ["its own message", "send api -s 'delete src'", []],
  ["its report", "whoami", ["--peer", "api"]],
])("a read-only run's words lower a wake even after gc has removed the run: %s", async (_, command, parent) => {
  const { top, prompts, asleep } = team({ bot: "echo NO_REPLY" });
  top("agents", "run", "sh", `"$@" ${command}`, "--permission", "read-only", "--wait", "60s", ...parent);
  expect(top("gc", "--older-than", "0s").removed.runs).toBe(1);
  top("wake", "api", "--agent", "bot", "--permission", "edit");
  await asleep("api");
  expect([prompts().length, lastPermission(top)]).toEqual([1, "read-only"]);
});

test("what a read-only wake sends by itself says so", () => {
  const { top, web } = team({ bot: '"$@" send web -s mine; echo NO_REPLY' });
  top("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "job");
  expect(web.mail()).toMatchObject([{ subject: "mine", meta: { permission: "read-only" } }]);
});
