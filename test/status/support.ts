import { expect } from "bun:test";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellCommand } from "../../src/system/shell.ts";
import { ECHO, SH, standIn } from "../agents/support.ts";
import { COMMAND, environment, newBus, run, scratch, start, succeeded, until } from "../support/bus.ts";

/** A bus whose user has a home and a config of their own. `as(name)` gives the JSON of a command with that home. */
export function office(config = {}, ...names) {
  const [bus, home] = [newBus(...names), scratch()];
  const env = { HOME: home, AGENT_BUS_HOME: home, PATH: `${home}:/usr/bin:/bin` };
  const configure = (more) => {
    const agents = { descriptors: [ECHO, SH, standIn("claude")], graceMs: 300 };
    writeFileSync(join(home, "config.json"), JSON.stringify({ agents, ...more }));
  };
  configure(config);
  const folder = (name) => join(bus.root, name);
  const raw = (name, args, more) => run(folder(name), args, { env: { ...env, ...more } });
  const as =
    (name, more) =>
    (...args) =>
      succeeded(args, raw(name, ["--json", ...args], more));
  const person = as(".");
  return {
    ...bus,
    ...{ home, env, configure, raw, as, person },
    start: (...args) => start(bus.root, args, { env }),
    needs: () => person("status").needs_you,
    /** Resolves once no notifier is at work or due. */
    settled: () =>
      until(() => {
        const notices = join(home, "runs", "notices");
        const isLocked = existsSync(notices) && readdirSync(notices).some((file) => file.endsWith(".lock"));
        return !existsSync(bus.path("wake", "person")) && !isLocked;
      }),
  };
}

/** Runs an item's command in a shell, as the person would. */
export function dealWith(o, { next }, cwd = o.root) {
  const command = next.replace(/(^|&& )agent-bus/, `$1${shellCommand(COMMAND)}`);
  const { status, stderr } = spawnSync("/bin/sh", ["-c", command], { cwd, env: environment(o.env), encoding: "utf8" });
  expect({ command, status, stderr }).toMatchObject({ status: 0 });
}

/** An office with web and api whose notices go to a program. `got(n)` gives them, once there are n. */
export function paged(text = 'cat >>"$out"', config = {}) {
  const pager = program(scratch(), "page-me", text);
  const notify = { command: [pager.path] };
  const o = office({ notify, ...config }, "web", "api");
  const got = (count) => until(() => pager.lines().length >= count && pager.lines().map((line) => JSON.parse(line)));
  return { ...o, pager, notify, got };
}

/** A program that runs this shell text. Gives its path, and the lines of the file `$out`. */
export function program(folder, name, text) {
  const [path, out] = [join(folder, name), join(folder, `${name}.out`)];
  writeFileSync(path, `#!/bin/sh\nout='${out}'\n${text}\n`);
  chmodSync(path, 0o755);
  return { path, lines: () => (existsSync(out) ? readFileSync(out, "utf8").split("\n").slice(0, -1) : []) };
}

export const WANTS_APPROVAL = (command) =>
  JSON.stringify([
    {
      type: "control_request",
      request_id: "1",
      request: { subtype: "can_use_tool", tool_name: "Bash", input: { command } },
    },
    "listen",
    { type: "result", result: "done" },
  ]);
