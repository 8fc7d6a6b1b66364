import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { liveness, processId } from "../../src/system/processes/identity.ts";
import { COMMAND, run, scratch, start, succeeded, until } from "../support/bus.ts";

/** An agent that is a shell script. `"$@"` in it is this program. */
export function script(id, text, more = {}) {
  return { id, family: "generic", command: { executable: "/bin/sh", args: ["-c", text, id, ...COMMAND] }, ...more };
}

/** An agent of `family` played by stand-in.ts, which does what its prompt says. */
export function standIn(family, more = {}) {
  const command = {
    executable: join(import.meta.dirname, "stand-in.ts"),
    interpreter: process.execPath,
    args: [family],
  };
  return { id: `fake-${family}`, family, command, ...more };
}

export const ECHO = script("echo", "cat");
/** Runs its prompt as a script. */
export const SH = script("sh", 'eval "$(cat)"');

/** A project and a user's home with this config. Calling it gives the JSON of an `agents` command that succeeds. */
export function bridge(config = {}, extraEnv = {}) {
  const dir = scratch();
  const [home, project] = [join(dir, "home"), join(dir, "project")];
  for (const folder of [home, project]) mkdirSync(folder);
  const env = { HOME: home, AGENT_BUS_HOME: home, ...extraEnv };
  const configure = (agents) =>
    writeFileSync(
      join(home, "config.json"),
      JSON.stringify({ agents: { descriptors: [ECHO, SH], graceMs: 300, ...agents } }),
    );
  configure(config);
  const raw = (args, options = {}) =>
    run(project, ["agents", ...args], { ...options, env: { ...env, ...options.env } });
  const json = (...args) => succeeded(["agents", ...args], raw(["--json", ...args]));
  const result = (id) => json("wait", id, "--timeout", "60s").sessions[0].result;
  return Object.assign(json, {
    dir,
    home,
    project,
    env,
    configure,
    raw,
    result,
    start: (...args) => start(project, ["--json", "agents", ...args], { env }),
    fails: (...args) => raw(["--json", ...args]).error,
    /** The result of a whole run. */
    finish: (...args) => result(json("run", ...args).sessionId),
    supervisorOf: (id) => JSON.parse(readFileSync(join(home, "runs/active", id), "utf8")).supervisor.pid,
  });
}

/** The pid that a process wrote to `path`, once it has. */
export function pidIn(path, timeoutMs = undefined) {
  return until(() => existsSync(path) && Number(readFileSync(path, "utf8")), timeoutMs);
}

export function isAlive(pid) {
  const id = processId(pid);
  return liveness({ ...id, start: id.start || "0" }) !== "dead";
}
