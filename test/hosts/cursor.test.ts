// Cursor itself was never run. These tests speak as its documentation says that it does.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { newBus, run, scratch } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

test("the chats of a Cursor window and its server have one name, and get replies in Cursor's form", async () => {
  const { root, web, api } = newBus("web", "api");
  const env = { CURSOR_PROJECT_DIR: web.cwd };
  const hook = (conversation_id, hook_event_name, fields = {}) => {
    const input = JSON.stringify({ conversation_id, hook_event_name, workspace_roots: [web.cwd], ...fields });
    const { stdout } = run(scratch(), ["hook", "cursor"], { input, env });
    return stdout ? JSON.parse(stdout) : undefined;
  };
  await using server = await connect(scratch(), [], { name: "cursor-vscode", env });
  await server.call("hold", { paths: ["mine.txt"] });
  for (const chat of ["one", "two"]) expect(hook(chat, "sessionStart").additional_context).toContain("You are web ");
  api("hold", "../a.txt", "--why", "mine for now");
  const writing = (file) => ({ tool_name: "Write", tool_input: { file_path: join(root, file) } });
  expect(hook("one", "preToolUse", writing("web/mine.txt"))).toBeUndefined();
  expect(hook("two", "preToolUse", writing("a.txt"))).toMatchObject({
    permission: "deny",
    agent_message: expect.stringContaining("mine for now"),
  });
  api("send", "cursor", "Mid-turn news");
  expect(hook("one", "postToolUse").additional_context).toContain("Mid-turn news");
  api("send", "cursor", "Last-minute news");
  expect(hook("one", "stop", { status: "aborted" })).toBeUndefined();
  expect(hook("one", "stop", { status: "completed" }).followup_message).toContain("Last-minute news");
  expect(api("list").participants.map(({ name }) => name)).toEqual(["api", "web"]);
});
