import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { run, until } from "../support/bus.ts";
import { bridge, script } from "./support.ts";

const PERSONS = { SHARED_KEY: "the person's", KEPT: "yes" };
const withEnv = (agent, env) => ({ ...agent, command: { ...agent.command, env } });
const TWO = withEnv(script("two", "env > env.tmp; mv env.tmp env.two"), { TWO_KEY: "two's" });
const one = (text) =>
  withEnv(script("one", `export SET_BY_ONE=secret; unset KEPT; ${text}`), { ONE_KEY: "secret", SHARED_KEY: "secret" });

async function expectNothingOfOne({ project }) {
  const path = join(project, "env.two");
  const env = await until(() => existsSync(path) && readFileSync(path, "utf8"));
  expect(env).not.toContain("secret");
  expect(env.split("\n")).toEqual(expect.arrayContaining(["SHARED_KEY=the person's", "KEPT=yes", "TWO_KEY=two's"]));
}

test("a run that a run starts has the person's environment, and nothing of its starter's", async () => {
  const agents = bridge({ descriptors: [one('"$@" agents run two go'), TWO] }, PERSONS);
  agents.finish("one", "go");
  await expectNothingOfOne(agents);
});

test("so has a follow-up that a run gives", async () => {
  const agents = bridge({ descriptors: [one('rm env.two; "$@" agents send "$(cat)" go'), TWO] }, PERSONS);
  agents.finish("one", agents.finish("two", "go").sessionId);
  await expectNothingOfOne(agents);
});

test("so has an agent that a run's mail wakes", async () => {
  const agents = bridge({ descriptors: [one('"$@" send sleeper -s hi'), TWO] }, PERSONS);
  for (const args of [["init"], ["wake", "sleeper", "--agent", "two"]]) run(agents.project, args, { env: agents.env });
  agents.finish("one", "go");
  await expectNothingOfOne(agents);
});

test("so has a CLI that a run probes", async () => {
  const descriptors = [one('"$@" agents probe --refresh')];
  const agents = bridge({}, PERSONS);
  const path = join(agents.project, "two.sh");
  await Bun.write(path, `env > ${agents.project}/env.two`);
  const command = { executable: path, interpreter: "/bin/sh", env: TWO.command.env };
  agents.configure({
    descriptors: [...descriptors, { id: "two", family: "acp", command }],
    allowedAgents: ["one", "two"],
  });
  agents.finish("one", "go");
  await expectNothingOfOne(agents);
});

test("the store holds no agent's key while it runs, and none of the person's afterwards", () => {
  const looks = withEnv(script("looks", 'grep -rl "$OWN" "$AGENT_BUS_HOME/runs"; true'), { OWN: "own-secret" });
  const agents = bridge({ descriptors: [looks] }, { KEY: "persons-secret" });
  expect(agents.finish("looks", "go")).toMatchObject({ status: "completed", text: "" });
  const files = readdirSync(join(agents.home, "runs"), { recursive: true });
  expect(files.filter((name) => name.includes("environment"))).toEqual([]);
});

test("a run started from a git hook has none of git's variables for that repository", () => {
  const names = Bun.spawnSync(["git", "rev-parse", "--local-env-vars"]).stdout.toString().trim().split("\n");
  const env = { ...Object.fromEntries(names.map((name) => [name, "1"])), GIT_SSH_COMMAND: "ssh" };
  expect(names).toContain("GIT_DIR");
  expect(bridge({}, env).finish("sh", "env | grep ^GIT_").text).toBe("GIT_SSH_COMMAND=ssh");
});

test("a run store that others could read is made private", () => {
  const agents = bridge();
  mkdirSync(join(agents.home, "runs"), { mode: 0o755 });
  agents.finish("echo", "hi");
  expect(statSync(join(agents.home, "runs")).mode & 0o777).toBe(0o700);
});

test("an agent with a home of its own passes none of its variables on either", async () => {
  const [agents, other] = [bridge({}, PERSONS), bridge({ descriptors: [TWO] })];
  const { command, ...agent } = one('"$@" agents run two go');
  agents.configure({ descriptors: [withEnv({ ...agent, command }, { ...command.env, ...other.env })] });
  agents.finish("one", "go");
  await expectNothingOfOne(agents);
});

test("a key that a failing CLI prints is hidden in the error that other agents get", () => {
  const failing = script("failing", 'echo "rejected: $OWN_KEY and $SHARED_KEY" >&2; exit 1');
  const agents = bridge({ descriptors: [withEnv(failing, { OWN_KEY: "hunter2-hunter2" })] }, PERSONS);
  expect(agents.finish("failing", "go").error).toBe("The agent exited with code 1: rejected: [hidden] and [hidden]");
});
