import { parseJson } from "../../disk/text.ts";
import type { AgentProcess, Exit, Harness, Outcome } from "./driver.ts";

/** Any other signal is one that a program brings on itself. */
const STOP_SIGNALS = ["SIGKILL", "SIGTERM", "SIGHUP", "SIGINT"];

/** The JSON objects on an agent's stdout, one a line. Any other line is logged. */
export async function* framesOf<Frame>(agent: AgentProcess, harness: Harness): AsyncGenerator<Frame> {
  for await (const line of agent.lines) {
    const frame = parseJson(line);
    if (typeof frame === "object" && frame !== null) yield frame as Frame;
    else if (line.trim()) harness.emit({ type: "log", text: line });
  }
}

/** The outcome of a CLI that has exited in the middle of its turn. */
export function withoutResult(exit: Exit): Outcome {
  return { ...failedExit(exit), error: `${exit.exitMessage} It gave no result.` };
}

export function failedExit({ code, signal, exitMessage: error }: Exit): Outcome {
  if (signal && STOP_SIGNALS.includes(signal)) return { error, cause: "killed" };
  // These are the codes of a shell or of `env` for a program that it cannot run.
  return code === 126 || code === 127 ? { error, cause: "cannot_start" } : { error, crashed: true };
}

/** A tool's input or result as text: a string, the text of a list of content blocks, or else JSON. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  if (!Array.isArray(value)) return JSON.stringify(value);
  return value.map((block) => textOf(block?.text ?? block?.content?.text ?? block?.content ?? block)).join("\n");
}
