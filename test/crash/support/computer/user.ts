// A user's computer: agent-bus, one agent CLI, a project, and the commands that are typed there.
import assert from "node:assert/strict";
import { constants } from "node:fs";
import { Computer } from "./computer.ts";
import { asProgram } from "./runtime.ts";

export const PROJECT = "/project";
const [AGENT_BUS, AGENT] = ["/bin/agent-bus", "/bin/agent"];
const ENV = { HOME: "/home", AGENT_BUS_HOME: "/home/agent-bus", PATH: "/bin" };
export const WORK_MS = 1_500;

/** What an agent answers to a prompt that names these jobs. */
export const resultOf = (job) => `result of ${job.replace("job-", "")}`;

/** Reads its prompt, works for a while on each `job-NAME` in it, and prints their results. */
async function agent(process) {
  const { computer, stdin } = process;
  const wait = (ms) => new Promise((resolve) => process.after(ms, resolve));
  while (!stdin.isClosed) await wait(5);
  const jobs = [...new Set(stdin.text.match(/job-\w+/g))];
  const rivals = computer.work.filter((other) => other.process.isAlive && other.jobs.some((job) => jobs.includes(job)));
  computer.work.push({ process, jobs, overlaps: rivals.length > 0 });
  await wait(WORK_MS);
  process.call(["print"], () => process.stdout.write(`${jobs.map(resultOf).join(", ")}\n`));
}

export function newComputer(load) {
  const computer = new Computer({ [AGENT_BUS]: asProgram(load), [AGENT]: agent });
  const { disk } = computer;
  for (const folder of ["/bin", "/tmp", "/home", ENV.AGENT_BUS_HOME, PROJECT, `${PROJECT}/web`, `${PROJECT}/api`])
    disk.mkdir(folder);

  const agents = {
    descriptors: [{ id: "bot", command: { executable: AGENT } }],
    allowedAgents: ["bot"],
  };
  const files = { [AGENT_BUS]: "", [AGENT]: "", [`${ENV.AGENT_BUS_HOME}/config.json`]: JSON.stringify({ agents }) };
  for (const [path, text] of Object.entries(files)) disk.write(disk.create(path, constants.O_EXCL), text);
  return Object.assign(computer, { work: [] });
}

/** `work` has one entry for each time that an agent was started. */
export const copyOf = (computer) => Object.assign(computer.copy(), { work: [] });

/** Starts agent-bus in a folder of the project. */
export function start(computer, folder, args, { input = "", env, parent } = {}) {
  const cwd = folder ? `${PROJECT}/${folder}` : PROJECT;
  const process = computer.start({ argv: [AGENT_BUS, ...args, "--json"], env: { ...ENV, ...env }, cwd, parent });
  process.stdin.write(input);
  process.stdin.close();
  return process;
}

export const outputOf = ({ stdout }) => (stdout.text ? JSON.parse(stdout.text) : undefined);

/** Runs a command that must succeed, and all that it starts, to the end. Gives its JSON. */
export async function command(computer, folder, args, options) {
  const process = start(computer, folder, args, options);
  await computer.run();
  const crash = computer.crashes.find((each) => each.process === process)?.error.stack ?? "";
  assert(
    [0, 124].includes(process.code),
    `${args.join(" ")} failed: ${process.stderr.text}${process.stdout.text}${crash}`,
  );
  return outputOf(process);
}

/** A bus on which web and api have joined, each in its own folder. */
export async function joinAll(computer) {
  await command(computer, "", ["init"]);
  for (const name of ["web", "api"]) await command(computer, name, ["join", name]);
}
