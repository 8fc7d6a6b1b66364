import { expect, test } from "bun:test";
import { spawn, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parsePs } from "../../src/system/processes/macos.ts";
import { parseWindowsProcesses, WINDOWS_QUERY } from "../../src/system/processes/windows.ts";
import { subcommand } from "../../src/vendors/codex/subcommand.ts";
import { bridge, isAlive, pidIn } from "../agents/support.ts";
import { denial, hooks } from "../hosts/support.ts";
import { paged } from "../status/support.ts";
import { COMMAND, environment, IS_SIMULATED, newBus, scratch, until } from "../support/bus.ts";
import { team } from "../team/support.ts";
import { project } from "../work/project.ts";
import { isWindows } from "./support.ts";

test("a row of ps gives the program's name and path, and one that has ended gives nothing", () => {
  const rows = parsePs(
    "  501     1   501 Ss   Sat Jan  2 10:00:00 2027     /Applications/My Apps/Codex.app/Contents/Resources/codex\n" +
      "  502   501   501 Z    Sat Jan  2 10:00:01 2027     <defunct>\n" +
      "  503   501   503 S+   Sat Jan 12 10:00:01 2027     -zsh\n",
  );
  expect(rows).toMatchObject([
    { pid: 501, parent: 1, group: 501, start: Date.UTC(2027, 0, 2, 10), program: "codex" },
    { pid: 503, program: "zsh" },
  ]);
  const paths = ["/Applications/My Apps/Codex.app/Contents/Resources/codex", undefined];
  expect(rows.map((row) => row.executable())).toEqual(paths);
});

test.if(!!Bun.which("pwsh"))("the query for Windows gives each process's start, program and arguments", () => {
  const path = "C:\\Users\\Zoë Doe\\codex.exe";
  const cim = `function Get-CimInstance {
    [pscustomobject]@{ ProcessId = 0; ParentProcessId = 0; Name = 'System Idle Process' }
    [pscustomobject]@{ ProcessId = 8; ParentProcessId = 4; CreationDate = [datetime]'2027-01-02T10:00:00Z'
      Name = 'Codex.EXE'; ExecutablePath = '${path}'; CommandLine = '"${path}" exec "a | b"' + "\`n9|9|9|x||y" } }; `;
  const { stdout } = spawnSync("pwsh", ["-NoProfile", "-Command", cim + WINDOWS_QUERY], { encoding: "utf8" });
  const rows = parseWindowsProcesses(stdout);
  expect(rows).toMatchObject([{ pid: 8, parent: 4, start: Date.UTC(2027, 0, 2, 10), program: "codex" }]);
  expect([rows[0].executable(), rows[0].arguments()]).toEqual([path, ["exec", "a | b", "9|9|9|x||y"]]);
});

test.each([
  [["exec", "fix it"], "exec"],
  [["--yolo", "-c", "model=x", "e"], "e"],
  [["app-server", "--listen", "unix://"], "app-server"],
  [["--profile", "exec"], undefined],
  [["explain", "app-server"], "explain"],
])("Codex started with %j has the subcommand %p", (args, expected) => {
  expect(subcommand(args)).toBe(expected);
});

test("a subagent may not take its parent's mail through PowerShell either", () => {
  const hook = hooks(newBus("web").web.cwd, "one");
  hook("SessionStart");
  const before = (command) =>
    denial(hook("PreToolUse", { agent_id: "a", tool_name: "PowerShell", tool_input: { command } }));
  for (const program of ["agent-bus", ".\\agent-bus.exe", '& "C:\\My Tools\\Agent-Bus.exe"', "agent-bus.cmd"])
    expect(before(`${program} recv`)).toContain("subagent");
  expect(before("agent-bus.exe list")).toBeUndefined();
});

test.if(!isWindows)("cancel spares a stranger whose arguments or variables resemble the run's mark", async () => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", "echo $$ > agent; exec sleep 600");
  await pidIn(join(agents.project, "agent"));
  const mark = `AGENT_BUS_RUN=${sessionId}`;
  const stranger = spawn("/bin/sh", ["-c", "read line", "sh", mark, "x"], { env: { NOT_AGENT_BUS_RUN: sessionId } });
  expect(agents("cancel", sessionId).note).toContain("with everything that it started");
  expect(isAlive(stranger.pid)).toBe(true);
  stranger.kill();
});

test.if(!isWindows)("cancel kills a supervisor that does not answer, and its agent", async () => {
  const agents = bridge();
  const { sessionId } = agents("run", "sh", "echo $$ > agent; exec sleep 600");
  const pids = [await pidIn(join(agents.project, "agent")), agents.supervisorOf(sessionId)];
  process.kill(pids[1], "SIGSTOP");
  expect(agents("cancel", sessionId).cancelled).toBe(true);
  await until(() => !pids.some(isAlive));
});

test.if(!isWindows)("work's check finds a program that a desktop app's PATH lacks", () => {
  const made = project();
  mkdirSync(join(made.home, ".volta/bin"), { recursive: true });
  writeFileSync(join(made.home, ".volta/bin/my-check"), "#!/bin/sh\n", { mode: 0o755 });
  made.plan({ a: "touch a" });
  expect(made.work("--check", "my-check").json.done).toEqual(["a"]);
});

const UNSHARE = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc"];
test.if(!IS_SIMULATED && spawnSync("unshare", [...UNSHARE, "true"]).status === 0)(
  "no wake starts under bubblewrap, but one does in a container whose arguments mention it",
  () => {
    const { web, env } = team({ bot: "echo up" });
    web("wake", "api", "--agent", "bot");
    const deliveryUnder = (name, ...limits) => {
      const init = join(scratch(), name);
      copyFileSync("/bin/sh", init);
      const script = ["-c", '"$@"; exit', "--die-with-parent", ...COMMAND, "--json", "send", "api", "-s", "Up?"];
      const options = { cwd: web.cwd, env: environment(env), encoding: "utf8" };
      return JSON.parse(spawnSync("unshare", [...UNSHARE, ...limits, "setsid", init, ...script], options).stdout)
        .delivery;
    };
    expect(deliveryUnder("bwrap")).toContain("from this sandbox");
    expect(deliveryUnder("codex", "setpriv", "--no-new-privs")).toContain("from this sandbox");
    expect(deliveryUnder("init")).toContain("Waking api");
  },
);

test.if(!IS_SIMULATED && process.getuid?.() === 0 && spawnSync("unshare", ["--pid", "--fork", "true"]).status === 0)(
  "a wake starts in a container that was entered from outside",
  async () => {
    const { web, env } = team({ bot: "echo up" });
    web("wake", "api", "--agent", "bot");
    const container = spawn("unshare", ["--pid", "--fork", "--kill-child", "--mount-proc", "setsid", "sleep", "600"]);
    try {
      const programOf = (pid) => readFileSync(`/proc/${pid}/comm`, "utf8").trim();
      const first = await until(() => {
        const pid = readFileSync(`/proc/${container.pid}/task/${container.pid}/children`, "utf8").trim();
        return pid && programOf(pid) === "sleep" && pid;
      });
      const send = [...COMMAND, "--json", "send", "api", "-s", "Up?"];
      const options = { env: environment(env), encoding: "utf8" };
      const { stdout } = spawnSync("nsenter", ["-t", first, "-p", "-m", "env", "-C", web.cwd, ...send], options);
      expect(JSON.parse(stdout).delivery).toContain("Waking api");
    } finally {
      container.kill("SIGKILL");
    }
  },
);

test.if(!IS_SIMULATED && spawnSync("unshare", [...UNSHARE, "true"]).status === 0)(
  "a container that looks like a sandbox gives notices once the person has run setup there",
  () => {
    const noticesAfter = (first, tenths) => {
      const o = paged();
      const untilNotice = `for i in $(seq ${tenths}); do [ -s '${o.pager.path}.out' ] || sleep 0.1; done`;
      const script = `${first}; "$@" ask user "Plan A?" --peer web; ${untilNotice}`;
      spawnSync("unshare", [...UNSHARE, "sh", "-c", script, "sh", ...COMMAND], {
        cwd: o.root,
        env: environment(o.env),
      });
      return o.pager.lines().length;
    };
    expect([noticesAfter("true", 10), noticesAfter('"$@" setup other', 300)]).toEqual([0, 1]);
  },
);

test.if(spawnSync("strace", ["true"]).status === 0)("a folder that is refused with EPERM is passed over", () => {
  const { root, web } = newBus("web");
  const closed = join(dirname(root), ".git");
  const refuse = ["-f", "-o", "/dev/null", "-P", closed, "-e", "inject=%file:error=EPERM"];
  mkdirSync(join(web.cwd, "deep"));
  const options = { cwd: join(web.cwd, "deep"), env: environment(), encoding: "utf8" };
  expect(spawnSync("strace", [...refuse, "ls", closed], options).stderr).toContain("not permitted");
  expect(spawnSync("strace", [...refuse, ...COMMAND, "list"], options)).toMatchObject({ status: 0 });
});
