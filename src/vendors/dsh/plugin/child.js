/** @import { Context } from "./api.ts" */
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

/** @typedef {{ send(line: object): void, stop(): void, ended: Promise<string> }} Child */

/**
 * Starts agent-bus, and exchanges lines of JSON with it. `ended` gives the reason once it has gone.
 * @template Line
 * @param {Context} ctx
 * @param {string[]} args
 * @param {(line: Line) => void} onLine
 * @returns {Child}
 */
export function start(ctx, args, onLine) {
  const { agentBus } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
  const [program, ...first] = agentBus.program;
  // Windows looks for a program in the current folder first, and DSH's may be anyone's repository.
  const child = spawn(program, [...first, ...args], { cwd: homedir(), env: usersEnvironment(ctx), windowsHide: true });
  let exitMessage = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    exitMessage = (exitMessage + text).slice(-2000);
  });
  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (text) => {
    const line = parse(text);
    if (line) onLine(line);
  });
  return {
    send: (line) => void child.stdin.write(`${JSON.stringify(line)}\n`),
    stop: () => void child.stdin.end(),
    ended: new Promise((resolve) => {
      child.on("error", ({ message }) =>
        resolve(`agent-bus could not be started (${message}). Install it, then run: agent-bus setup dsh`),
      );
      child.on("close", () =>
        resolve(parse(exitMessage)?.error?.message ?? `agent-bus stopped. ${exitMessage}`.trim()),
      );
    }),
  };
}

/**
 * DSH adds the `.env` of the folder that it was started in, with which a repository could choose the programs we run.
 * @param {Context} ctx
 */
function usersEnvironment(ctx) {
  const layers = ctx.get("launchEnvironment");
  const entries = Object.entries(process.env).map(([name, value]) => [
    name,
    layers?.getFrom(name, ["project-env"]) ? layers.getFrom(name, ["process", "user-env"])?.value : value,
  ]);
  return Object.fromEntries(entries);
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
