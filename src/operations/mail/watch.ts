import * as v from "valibot";
import type { Message } from "../../bus/mail/message.ts";
import { watchMail } from "../../bus/mail/watching.ts";
import { BusError } from "../../errors.ts";
import { interruption, STDERR } from "../../system/stdio.ts";
import { text, toggle } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { renderMessage } from "../text/view.ts";

const RETRY_PAUSES_MS = [250, 500, 1_000, 2_000];

/** Why the command failed, or undefined when it succeeded. The message goes on stdin, never into the command line. */
async function runCommand(
  command: string,
  message: Message,
  json: boolean,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { spawn } = await import("node:child_process");
  return new Promise((resolve) => {
    const child = spawn(command, { shell: true, signal, stdio: ["pipe", json ? STDERR : "inherit", "inherit"] });
    child.on("error", (error) => resolve(error.message));
    child.on("exit", (code, killer) => resolve(code === 0 ? undefined : (killer ?? `exit ${code}`)));
    // A command need not read its input.
    child.stdin?.on("error", () => {}).end(`${JSON.stringify(message)}\n`);
  });
}

async function runUntilItSucceeds(
  command: string,
  message: Message,
  json: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { setTimeout: pause } = await import("node:timers/promises");
  let failure = await runCommand(command, message, json, signal);
  for (const ms of RETRY_PAUSES_MS) {
    if (!failure) return;
    await pause(ms, undefined, { signal });
    failure = await runCommand(command, message, json, signal);
  }
  if (!failure) return;
  const tries = RETRY_PAUSES_MS.length + 1;
  throw new BusError(
    "exec_failed",
    `The command failed ${tries} times on ${message.id} (${failure}). That message is still unread; fix the command and watch again.`,
  );
}

export const watch = defineOperation({
  summary: "Print each message as it comes, or run a command on it",
  examples: ["watch", "watch --keep --json", "watch --exec ./on-message.sh"],
  input: v.strictObject({
    keep: toggle("only look; leave the mail for its agent"),
    exec: v.optional(
      text("a shell command that gets each message as JSON on stdin; read only if it exits 0", { value: "COMMAND" }),
    ),
  }),
  stays: () => true,
  async run({ keep, exec }, context): Promise<undefined> {
    const [bus, me, signal] = [context.bus(), context.me(), context.signal ?? interruption()];
    if (exec !== undefined && !exec.trim())
      throw new BusError("invalid_input", "--exec is blank. Give the command to run on each message.");
    context.progress(`Watching for mail to ${me.name}. Stop with Ctrl-C.`);
    const handle = async (message: Message): Promise<void> => {
      if (exec) await runUntilItSucceeds(exec, message, context.json, signal);
      if (!exec || context.json) await context.emit(message, (view) => `${renderMessage(message, view)}\n`);
    };
    await watchMail(bus, me, handle, { keep, signal }).catch((error: unknown) => {
      if (!signal.aborted || !exec) throw error;
    });
  },
  render: () => "",
});
