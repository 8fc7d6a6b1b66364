import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { claudeSession, hooks, participant } from "../hosts/support.ts";
import { newBus } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("list and send tell the same activity, from the first hook to the last", () => {
  const { web, api, path } = newBus("web", "api");
  const hook = hooks(web.cwd, "one");
  const expectActivity = (activity) => {
    expect(participant(api, "web").activity).toBe(activity);
    expect(api.run("list").stdout).toMatch(new RegExp(`web +${activity}`));
    expect(api("send", "web", "-s", "x").delivery).toStartWith(`web is ${activity}`);
    web("recv");
  };
  expectActivity("gone");
  for (const [event, fields, activity] of [
    ["SessionStart", {}, "idle"],
    ["UserPromptSubmit", {}, "working"],
    ["PermissionRequest", { tool_name: "Bash" }, "waiting for you"],
    ["PostToolUse", {}, "working"],
    ["Notification", { notification_type: "auth_success" }, "working"],
    ["Notification", { notification_type: "permission_prompt" }, "waiting for you"],
    ["Notification", { notification_type: "idle_prompt" }, "idle"],
    ["StopFailure", { error: "rate_limit" }, "waiting for you"],
    ["Notification", { notification_type: "idle_prompt" }, "waiting for you"],
    ["SessionEnd", {}, "gone"],
  ]) {
    hook(event, fields);
    expectActivity(activity);
  }
  mkdirSync(path("wake", "bound"), { recursive: true });
  writeFileSync(path("wake", "bound", "web"), "");
  expect(participant(api, "web").activity).toBe("asleep");
});

test("one prompt is one wait, which shows no input of the tool, and the hook decides nothing", async () => {
  const { web, api } = newBus("web", "api");
  const hook = hooks(web.cwd, "one");
  expect(hook("PermissionRequest", { tool_name: "Bash", tool_input: { command: "login hunter2" } })).toBeUndefined();
  const { waiting } = participant(api, "web");
  expect(waiting).toMatchObject({ reason: "permission", text: "it needs permission to use Bash" });
  hook("Notification", { notification_type: "permission_prompt" });
  expect(participant(api, "web").waiting).toEqual(waiting);
  await using mcp = await connect(api.cwd);
  expect((await mcp.call("ask", { to: "web", subject: "There?", timeout_s: 0 })).delivery).toContain(
    "waiting for you (the person)",
  );
});

test("a subagent's prompt stays while the session and other subagents go on", async () => {
  const { web, api } = newBus("web", "api");
  await using session = await claudeSession(web.cwd, "one");
  await session.hook("UserPromptSubmit");
  await session.hook("PermissionRequest", { tool_name: "Bash", agent_id: "a" });
  for (const agent_id of ["", "b"]) await session.hook("PostToolUse", { agent_id });
  expect(participant(api, "web").activity).toBe("waiting for you");
  await session.hook("PostToolUse", { agent_id: "a" });
  expect(participant(api, "web").activity).toBe("working");
});

test("a session with no terminal waits for nobody", () => {
  const { web, api } = newBus("web", "api");
  hooks(web.cwd, "one", { env: { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" } })("PermissionRequest", { tool_name: "Bash" });
  expect(participant(api, "web").activity).toBe("working");
});

test("a session that has only tools is taken at its word, and a person has no activity", async () => {
  const { web, api } = newBus("web", "api");
  await using mcp = await connect(web.cwd);
  await mcp.call("set_state", { phase: "working" });
  expect(api("send", "user", "-s", "x").delivery).toContain("user is a person");
  expect(api("list").participants.map(({ activity }) => activity)).toEqual(["gone", undefined, "working"]);
});
