import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { COMMAND, run } from "../../support/bus.ts";
import type { Host } from "./install.ts";
import { mcpCall } from "./model.ts";
import { OUTSIDE_TMP } from "./outside-tmp.ts";
import { scratch } from "./scratch.ts";
import { endStrays, Terminal } from "./terminal.ts";

/** A step that calls one of our tools. */
export const tool = (name: string, args: object = {}) => mcpCall("agent-bus", name, args);

/**
 * A project in which a person ran `agent-bus setup` for these hosts, and joined as `me`.
 * It lies outside the system's temporary folder, which sandboxes leave writable.
 */
export async function team<H extends Host>(hosts: H[], { onPath = true, setUp = hosts as string[] } = {}) {
  const s = await scratch(hosts, { parent: OUTSIDE_TMP });
  const bin = join(s.dir, "bin");
  mkdirSync(bin);
  if (onPath) symlinkSync(COMMAND[0], join(bin, "agent-bus"));
  Object.assign(s.env, { PATH: bin + delimiter + s.env.PATH, TERM: "xterm-256color" });
  const folder = (name: string): string => {
    mkdirSync(join(s.project, name), { recursive: true });
    return join(s.project, name);
  };
  const bus = (cwd: string, ...args: string[]) => run(cwd, [...args, "--json"], { env: s.env }).json;
  const me = (...args: string[]) => bus(folder("me"), ...args);
  bus(s.project, ...(setUp.length > 0 ? ["setup", ...setUp] : ["init"]));
  me("join", "me");
  return {
    ...s,
    folder,
    bus,
    me,
    participant: (name: string) => me("list").participants.find((each: { name: string }) => each.name === name),
    open: (cwd: string, ...command: string[]) => new Terminal(s, cwd, command),
    /** Runs a host with no terminal, to its end. */
    headless: (cwd: string, program: string, ...args: string[]) =>
      new Promise<{ status: number | null; output: string }>((resolve) => {
        const child = spawn("env", [program, ...args], { cwd, env: s.env, stdio: ["ignore", "pipe", "pipe"] });
        let output = "";
        for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
        child.on("exit", (status) => resolve({ status, output }));
      }),
    [Symbol.dispose](): void {
      endStrays(s);
      s[Symbol.dispose]();
    },
  };
}
