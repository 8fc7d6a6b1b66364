// Real processes and the real clock. The tests run side by side, since several wait out a 10 s lease.
import { afterAll, expect, test } from "bun:test";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SIMULATED_FOLDER } from "../../scripts/compile.ts";
import { COMMAND, environment, IS_SIMULATED, newBus, scratch, shell, until } from "../support/bus.ts";

const SANDBOX = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"];
const isLinux = process.platform === "linux" && !IS_SIMULATED;
const WRITER = IS_SIMULATED ? join(SIMULATED_FOLDER, "slow-writer.js") : join(import.meta.dirname, "slow-writer.ts");
const hasSandbox = isLinux && spawnSync(SANDBOX[0], [...SANDBOX.slice(1), "true"]).status === 0;
const canChangeUser = isLinux && process.getuid() === 0 && !!Bun.which("setpriv");
if (!hasSandbox) console.log("Skipping the pid namespace tests: they need Linux and unshare.");
if (!canChangeUser) console.log("Skipping the tests between two users: they need Linux, root and setpriv.");

const endings = [];
afterAll(() => {
  for (const end of endings) end();
});

function launch([program, ...args], cwd) {
  const child = spawn(program, args, { cwd, env: environment() });
  endings.unshift(() => child.kill("SIGKILL"));
  return Object.assign(child, { ended: once(child, "exit") });
}

async function slowWriter(root, prefix = []) {
  const child = launch([...prefix, process.execPath, WRITER, root], root);
  await once(child.stdout, "data");
  return child;
}

async function kill(child) {
  child.kill("SIGKILL");
  await child.ended;
}

test.concurrent.if(process.platform !== "win32")(
  "a stopped process keeps its lock, is named to those who wait, and loses no change",
  async () => {
    const { root, web } = newBus("web");
    const writer = await slowWriter(root);
    writer.kill("SIGSTOP");
    const refused = await web.start("--json", "state", "--now", "too soon").done;
    expect(refused.error).toMatchObject({ code: "locked", message: expect.stringContaining(`Process ${writer.pid}`) });
    const waiting = web.start("state", "--now", "testing");
    writer.kill("SIGCONT");
    writer.stdin.end();
    await Promise.all([writer.ended, waiting.done]);
    expect(web("state")).toMatchObject({ role: "slow", now: "testing" });
  },
);

test.concurrent.if(isLinux)(
  "a dead owner's lock is taken although its pid belongs to another process now",
  async () => {
    const { root, web, path } = newBus("web");
    await kill(await slowWriter(root));
    // Written in place, so the owner's own card changes too. Its lease is made fresh for good measure.
    const card = JSON.parse(readFileSync(path("locks", "state-web"), "utf8"));
    writeFileSync(path("locks", "state-web"), JSON.stringify({ ...card, pid: process.pid, at: Date.now() + 9_000 }));
    expect(web("doctor").checks).toContainEqual(expect.objectContaining({ name: "locks", status: "warn" }));
    expect(web("state", "--now", "testing").now).toBe("testing");
  },
);

test.concurrent.if(hasSandbox)(
  "a sandboxed owner keeps its lock for its lease, and after it can overwrite nothing",
  async () => {
    const { root, web, path } = newBus("web");
    const writer = await slowWriter(root, SANDBOX);
    const { at } = JSON.parse(readFileSync(path("locks", "state-web"), "utf8"));
    const changed = await web.start("--json", "state", "--now", "testing").done;
    expect(Date.parse(changed.json.updated_at) - at).toBeGreaterThanOrEqual(10_000);
    writer.stdin.end();
    await writer.ended;
    expect(web("state")).toMatchObject({ role: "slow", now: "testing" });
  },
);

test.concurrent.if(hasSandbox)(
  "mail held by a reader that died in a sandbox comes again, marked and in order",
  async () => {
    const { web, api, path } = newBus("web", "api");
    for (const subject of ["first", "second"]) web("send", "api", "-s", subject);
    const reader = launch([...SANDBOX, ...COMMAND, "watch", "--exec", "touch started; sleep 600"], api.cwd);
    await until(() => readdirSync(api.cwd).includes("started"));
    await kill(reader);
    expect(readdirSync(path("participants", "api", "claims"))).toHaveLength(1);
    const { messages } = (await api.start("--json", "recv", "--wait", "60s").done).json;
    expect(messages.map(({ subject, redelivered }) => [subject, redelivered])).toEqual([
      ["first", true],
      ["second", undefined],
    ]);
  },
);

test.concurrent.if(isLinux)("a lock that was copied with the bus lapses, although its owner lives", async () => {
  const { root } = newBus("web");
  await slowWriter(root);
  const copy = scratch();
  cpSync(root, copy, { recursive: true });
  const changed = await shell(join(copy, "web")).start("--json", "state", "--now", "testing").done;
  expect(changed.json.now).toBe("testing");
});

test.concurrent.if(canChangeUser)(
  "root and the bus's owner read each other's mail and take over each other's locks",
  async () => {
    const top = mkdtempSync(join(tmpdir(), "agent-bus-users-"));
    endings.push(() => rmSync(top, { recursive: true }));
    const [binary, root, PERSON] = [join(top, "agent-bus"), join(top, "project"), 65_534];
    chmodSync(top, 0o755);
    cpSync(COMMAND[0], binary);
    mkdirSync(root);
    chownSync(root, PERSON, PERSON);
    const as =
      (uid) =>
      (...args) =>
        spawnSync("setpriv", [`--reuid=${uid}`, `--regid=${uid}`, "--clear-groups", binary, "--json", ...args], {
          cwd: root,
          env: { PATH: process.env.PATH, HOME: root },
          encoding: "utf8",
        });
    const [person, asRoot] = [as(PERSON), as(0)];
    const json = ({ stdout, stderr }) => JSON.parse(stdout || stderr);
    person("init");
    person("join", "web");

    expect(json(asRoot("list")).error.code).toBe("foreign_bus");
    const container = (...args) => json(asRoot("--root", root, "--peer", "api", ...args));
    container("join", "api");
    container("group", "create", "team");
    container("group", "add", "team", "web", "api");
    container("send", "#team", "-s", "from the container");
    const { id } = container("ask", "web", "-s", "Ready?");
    expect(json(person("recv", "--peer", "web")).messages.map(({ subject }) => subject)).toEqual([
      "from the container",
      "Ready?",
    ]);
    person("answer", id, "-s", "Yes", "--peer", "web");
    expect(container("recv").messages).toMatchObject([{ subject: "Yes" }]);

    await kill(await slowWriter(root));
    expect(json(person("state", "--now", "testing", "--peer", "web")).now).toBe("testing");
    const owners = readdirSync(root, { recursive: true }).map((file) => statSync(join(root, file)).uid);
    expect(new Set(owners)).toEqual(new Set([PERSON]));
  },
);
