import { afterAll, expect, test } from "bun:test";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { script } from "../agents/support.ts";
import { COMMAND, environment, newBus, PROJECT, scratch } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { pathWithProgram } from "../support/shell.ts";

const onPosix = test.skipIf(process.platform === "win32");
const read = (file) => readFileSync(join(PROJECT, file), "utf8");
const PAGES = ["README.md", "README.zh-CN.md", ...readdirSync(join(PROJECT, "docs")).map((file) => `docs/${file}`)];
/** A command that still runs after this long has accepted its arguments, and is waiting or serving. */
const STAYS_MS = 3_000;

/** Stands in for every relay's server, and hangs up. */
const refuser = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { open: (socket) => socket.end(), data() {} } });
afterAll(() => refuser.stop());

/** Each line of a shell block that is one command of ours, without what a shell would add to it. */
function commandsIn(page) {
  const code = [...read(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].filter(([, language]) =>
    ["", "sh"].includes(language),
  );
  return code
    .flatMap(([, , text]) => text.replaceAll("\\\n", "").split("\n"))
    .map((line) => line.trim().replace(/ (\|\|?|&&?|[<>]) .*| &$/, ""))
    .filter((line) => line.startsWith("agent-bus ") && !/[$…]/.test(line))
    .map((line) => line.replace(/--server \S+/, `--server nats://127.0.0.1:${refuser.port}`));
}

/** The error's code, where the command does not even understand its arguments. */
async function misuse(command) {
  const [bus, home] = [newBus("web", "api"), scratch()];
  const descriptors = ["claude", "codex", "gemini"].map((id) => script(id, "read -r prompt; echo APPROVE"));
  const overrides = Object.fromEntries(descriptors.map(({ id, command }) => [id, { command }]));
  // No other agent may start, or connect to a server of the person who runs the tests.
  const agents = { overrides, allowedAgents: Object.keys(overrides) };
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents, notify: false }));
  const env = environment({ HOME: home, AGENT_BUS_HOME: home, PATH: pathWithProgram(), BROWSER: "true" });
  const line = command.replace("agent-bus", "exec agent-bus --json");
  const child = spawn("/bin/sh", ["-c", line], {
    cwd: bus.web.cwd,
    env,
    stdio: ["ignore", "ignore", "pipe"],
    timeout: STAYS_MS,
  });
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  await once(child, "close");
  return /"code":"(usage|internal)"|Syntax error/.test(errors) ? [`${command}: ${errors}`] : [];
}

onPosix("the program understands every command in the docs", async () => {
  expect(await misuse("agent-bus send api Hi --loudly")).toHaveLength(1);
  const commands = [...new Set(PAGES.filter((page) => page.endsWith(".md")).flatMap(commandsIn))];
  expect(commands.length).toBeGreaterThan(100);
  const misused = [];
  const next = commands.values();
  await Promise.all(
    Array.from({ length: 6 }, async () => {
      for (const command of next) misused.push(...(await misuse(command)));
    }),
  );
  expect(misused).toEqual([]);
});

for (const page of ["README.md", "README.zh-CN.md"])
  onPosix(`the plan in ${page} becomes a merged branch`, () => {
    const { root } = newBus();
    const home = scratch();
    const agent = (id) => script(id, 'case "$(cat)" in *APPROVE*) echo APPROVE ;; *) echo done >"made-$$" ;; esac');
    writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors: [agent("one"), agent("two")] } }));
    writeFileSync(join(root, "plan.json"), /```json\n(.*?)```/s.exec(read(page))[1]);
    commitAll(root);
    const steps = /```sh\n(agent-bus task import.*?)```/s.exec(read(page))[1];
    const withStandIns = steps.replaceAll("claude", "one").replaceAll("codex", "two").replace("npm test", "ls made-*");
    const env = environment({ HOME: home, AGENT_BUS_HOME: home, PATH: pathWithProgram() });
    const { status, stderr } = spawnSync("/bin/sh", ["-ec", withStandIns], { cwd: root, env, encoding: "utf8" });
    expect({ status, stderr }).toMatchObject({ status: 0 });
    expect(readdirSync(root).filter((file) => file.startsWith("made-"))).toHaveLength(2);
  });

onPosix("the demo plays the whole story, and says that its agents are stand-ins", () => {
  const demo = [join(PROJECT, "scripts", "demo.ts"), COMMAND[0]];
  const { status, stdout, stderr } = spawnSync(process.execPath, demo, { env: environment(), encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/stand-ins.*In cents.*Needs you \(1\).*Attempt 2.*receipt\.test\.js/s);
});
