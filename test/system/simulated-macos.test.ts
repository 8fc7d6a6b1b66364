// Each thing that goes wrong on a Mac, on the build that `npm test -- --macos` makes.
import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bridge, isAlive, pidIn } from "../agents/support.ts";
import { claudeSession, context, hooks } from "../hosts/support.ts";
import { project as repository } from "../runs/repository.ts";
import { IS_SIMULATED, newBus, run, scratch, start, until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { connect } from "../support/mcp.ts";
import { project } from "../work/project.ts";
import { standInHost } from "./support.ts";

const faulty = (faults) => ({ SIMULATED_FAULTS: faults });
const listed = (cwd, env, name) =>
  run(cwd, ["list", "--json"], { env }).json.participants.find((each) => each.name === name);
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
/** A record as release 0.1 wrote it. */
const asReleased = (key, value) => (["machine", "started_by"].includes(key) ? undefined : value);

describe.if(IS_SIMULATED)("on a Mac", () => {
  test("a session keeps its name when the network renames the machine", async () => {
    const { web } = newBus("web");
    await using _ = await claudeSession(web.cwd, "one", { SIMULATED_HOST_NAME: "home" });
    hooks(web.cwd, "one", { env: { SIMULATED_HOST_NAME: "home" } })("SessionStart");
    const cleared = hooks(web.cwd, "two", { env: { SIMULATED_HOST_NAME: "cafe" } })("SessionStart", {
      source: "clear",
    });
    expect(context(cleared)).toContain("You are web on");
  });

  test.each([
    ["codex-mcp-client", ""],
    ["gemini-cli-mcp-client", "gemini"],
  ])("a crashed session of %s stays dead when its pids are reused", async (client, host) => {
    const { web, path } = newBus("web");
    const env = faulty("reused-pids");
    await (await standInHost(web.cwd, { client, host })).end();
    // Rather than wait for its lease to run out.
    const lease = path("tmp", readJson(path("participants/web/presence")).token, "owner");
    writeFileSync(lease, JSON.stringify({ ...readJson(lease), at: Date.now() - 11_000 }));
    expect(listed(web.cwd, faulty("reused-pids,no-ps"), "web").online).toBe(false);
    expect(listed(web.cwd, env, "web").online).toBe(false);
    await using next = await standInHost(web.cwd, { client, host, env });
    expect(next.name).toBe("web");
  });

  test.each([
    ["this release", undefined],
    ["release 0.1", asReleased],
  ])("a session of %s lives although it slept through its lease", async (_, replacer) => {
    const { web, path } = newBus("web");
    const env = { SIMULATED_HOST_NAME: "home" };
    await using host = await standInHost(web.cwd, { client: "other", env });
    process.kill(host.server, "SIGSTOP");
    const [seat, presence] = ["seat.json", "presence"].map((name) => path("participants/web", name));
    const lease = path("tmp", readJson(presence).token, "owner");
    // What release 0.1 goes by.
    for (const id of [readJson(lease), readJson(seat).server]) expect(id).toMatchObject({ space: "home", start: "" });
    writeFileSync(seat, JSON.stringify(readJson(seat), replacer));
    writeFileSync(lease, JSON.stringify({ ...readJson(lease), at: Date.now() + 60_000 }, replacer));
    expect(listed(web.cwd, env, "web")).toMatchObject({ online: true, session: { host: "mcp" } });
    const locks = run(web.cwd, ["doctor", "--json"], { env }).json.checks.find(({ name }) => name === "locks");
    expect(locks.status).toBe("ok");
  });

  test("where ps is refused, cancel stops the agent's group and says that it could not look further", async () => {
    const agents = bridge({}, faulty("no-ps"));
    const { sessionId } = agents("run", "sh", "trap '' TERM; sleep 600 & echo $! > child; echo $$ > agent; wait");
    const pids = await Promise.all(["agent", "child"].map((name) => pidIn(join(agents.project, name))));
    const { note } = agents("cancel", sessionId);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(note).toContain("cannot be listed");
    expect(note).not.toContain("everything");
  });

  test("where ps is refused, the agent of a supervisor that dies is stopped", async () => {
    const agents = bridge({}, faulty("no-ps"));
    const { sessionId } = agents("run", "sh", "echo $$ > agent; exec sleep 600");
    const agent = await pidIn(join(agents.project, "agent"));
    await until(() => readJson(join(agents.home, "runs/active", sessionId)).members.length > 0);
    process.kill(agents.supervisorOf(sessionId), "SIGKILL");
    await until(() => !isAlive(agent));
    expect(agents.result(sessionId).error).toContain("cannot be listed");
  });

  test("a watch that starts late is not reported as broken, and one that never fires is", () => {
    const { root } = newBus();
    const disk = (env) => run(root, ["doctor", "--json"], { env }).json.checks.find(({ name }) => name === "disk");
    expect(disk({}).status).toBe("ok");
    expect(disk(faulty("deaf-watch"))).toMatchObject({ status: "warn", cure: expect.not.stringContaining("inotify") });
  });

  test("with a watch that never fires, a wait gets its mail and a session is rung", async () => {
    const { web, api, bot } = newBus("web", "api", "bot");
    const env = faulty("deaf-watch");
    const waiting = start(bot.cwd, ["recv", "--wait", "60s", "--json"], { env });
    await using session = await claudeSession(api.cwd, "one", env);
    await until(() => listed(web.cwd, {}, "bot").online);
    for (const name of ["bot", "api"]) web("send", name, "-s", "Hello");
    expect((await waiting.done).json.messages).toHaveLength(1);
    await until(() => session.rings.length === 1);
  });

  test("work refuses the branch that is checked out, in any letter case", () => {
    const made = project();
    made.plan({ a: "touch a" });
    expect(made.work("--branch", "MAIN").error.message).toContain("checked out");
  });

  test("a file whose name an agent changes only in case lands once", () => {
    const { root, top, finish } = repository({ "Note.txt": "x\n" });
    // Git's view of a disk that ignores case: the old name still leads to the file, so git reports no change.
    const bin = scratch();
    const script = `#!/bin/sh\ncase "$*" in *diff-files*) exit 0 ;; esac\nexec ${Bun.which("git")} "$@"\n`;
    writeFileSync(join(bin, "git"), script, { mode: 0o755 });
    top.with({ PATH: bin })("agents", "land", finish("mv Note.txt note.txt").id);
    expect(git(root, "ls-files", ":(icase)note.txt")).toBe("note.txt\n");
  });

  test("where ps is refused, a server still takes its name", async () => {
    const { web } = newBus("web");
    await using server = await connect(web.cwd, [], { env: faulty("no-ps") });
    expect((await server.call("recv")).peer).toBe("web");
    expect(listed(web.cwd, faulty("no-ps"), "web").online).toBe(true);
  });
});
