import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, denial, hooks, participant } from "../hosts/support.ts";
import { COMMAND, environment, newBus, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

function work(shell) {
  shell("hold", "../a.txt");
  shell("state", "--phase", "working", "--now", "Editing a.txt");
}

/** A session of web that works, in a host process that is then killed. Nothing has looked at the bus since. */
async function afterCrash() {
  const bus = newBus("web", "api");
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one", cwd: bus.web.cwd });
  const script = `Bun.spawnSync(${JSON.stringify([...COMMAND, "hook", "claude"])}, { stdin: Buffer.from(${JSON.stringify(input)}) });
    console.log("started"); setInterval(() => {}, 1000);`;
  const host = spawn(process.execPath, ["-e", script], { cwd: bus.web.cwd, env: environment() });
  try {
    await once(host.stdout, "data");
    work(bus.web);
    expect(bus.api.run("guard", "../a.txt").status).toBe(1);
  } finally {
    host.kill("SIGKILL");
  }
  await once(host, "exit");
  return bus;
}

const edit = (root) => ({ tool_name: "Write", tool_input: { file_path: join(root, "a.txt") } });

test("a session that exits gives up its holds and its work, but not when it is only cleared", () => {
  const { web, api } = newBus("web", "api");
  const hook = hooks(web.cwd, "one");
  hook("SessionStart");
  work(web);
  hook("SessionEnd", { reason: "clear" });
  expect(api("state", "web")).toMatchObject({ phase: "working", holds: ["a.txt"] });
  hook("SessionEnd", { reason: "prompt_input_exit" });
  expect(api("state", "web")).toMatchObject({ phase: "idle", now: "", holds: [] });
});

test.each([
  ["list", ({ api }) => expect(participant(api, "web")).toMatchObject({ phase: "idle", holds: [] })],
  ["state", ({ api }) => expect(api("state", "web")).toMatchObject({ phase: "idle", holds: [] })],
  ["holds", ({ api }) => expect(api("holds").holds).toEqual([])],
  ["hold", ({ api }) => expect(api("hold", "../a.txt").holds).toHaveLength(1)],
  ["guard", ({ api }) => expect(api("guard", "../a.txt").conflicts).toEqual([])],
  ["an edit", ({ api, root }) => expect(denial(hooks(api.cwd, "two")("PreToolUse", edit(root)))).toBeUndefined()],
  [
    "the next session of that name",
    ({ web, api }) => {
      hooks(web.cwd, "two")("SessionStart");
      expect(participant(api, "web")).toMatchObject({ online: true, phase: "idle", holds: [] });
    },
  ],
  [
    "a script of that name, which keeps what it then takes",
    ({ web, api }) => {
      web("hold", "../b.txt");
      expect(api("holds").holds).toMatchObject([{ path: "b.txt" }]);
    },
  ],
])("a session that crashed is ended by %s", async (_, look) => look(await afterCrash()));

test("a session with no hooks ends as its server closes, and what a script held before it stays", async () => {
  const { web, path } = newBus("web");
  web("hold", "../earlier.txt");
  const mcp = await connect(web.cwd);
  await mcp.call("hold", { paths: ["../a.txt"] });
  await mcp.client.close();
  const stored = () => JSON.parse(readFileSync(path("holds", "holds.json"), "utf8")).holds;
  await until(() => stored().length < 2);
  expect(stored()).toMatchObject([{ path: "earlier.txt" }]);
});

test("a session keeps its holds while its host restarts the server, and under a new name", async () => {
  const { web, api } = newBus("web", "api");
  await using first = await claudeSession(web.cwd, "one");
  await first.hook("UserPromptSubmit");
  work(web);
  await first.client.close();
  await using second = await claudeSession(web.cwd, "one");
  await second.call("join", { name: "shop" });
  expect(api("holds").holds).toMatchObject([{ path: "a.txt", holder: "shop" }]);
  expect(participant(api, "web").phase).toBe("idle");
});

test("a session that takes the name of one whose seat a power cut tore does not get its holds", async () => {
  const { api, path } = await afterCrash();
  await using session = await claudeSession(api.cwd, "two");
  writeFileSync(path("participants", "web", "seat.json"), "");
  await session.call("join", { name: "web" });
  expect(api("holds").holds).toEqual([]);
});

test("a session can leave the name that was made up for it while the holds file is damaged", async () => {
  const { root, web, path } = newBus("web");
  web("hold", "../a.txt");
  await using session = await claudeSession(root, "one");
  writeFileSync(path("holds", "holds.json"), "{");
  expect(await session.call("join", { name: "shop" })).toMatchObject({ name: "shop" });
});

test("one who leaves does not come back as working", () => {
  const { web } = newBus("web");
  work(web);
  web("leave");
  web("join", "web");
  expect(web("state")).toMatchObject({ phase: "idle", holds: [] });
});

test.if(process.platform === "linux")(
  "a host that is out of sight keeps its holds, unless the machine has restarted",
  () => {
    const { web, api, path } = newBus("web", "api");
    hooks(web.cwd, "one")("SessionStart");
    work(web);
    const file = path("participants", "web", "seat.json");
    writeFileSync(file, readFileSync(file, "utf8").replace(/pid:\[\d+/, "pid:[1"));
    expect(api("holds").holds).toHaveLength(1);
    writeFileSync(file, readFileSync(file, "utf8").replace(/"space":"\S+/, '"space":"earlier-boot'));
    expect(api("holds").holds).toEqual([]);
  },
);
