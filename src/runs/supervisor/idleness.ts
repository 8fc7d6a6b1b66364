import type { ProcessRow } from "../../system/processes/table.ts";
import { thisProgram } from "../../system/this-program.ts";
import type { AgentEvent } from "../drivers/driver.ts";

const WAITING_TOOL = /bus.*[_.: ](ask|wait|recv)$|^(ask|wait|recv)\b.*bus|agents_wait/i;
const WAITING_VERB = /^"?(\s+\S+){0,6}?\s+(ask|wait|recv)(\s|$)/;
const RUNTIME = /^((\S*\/)?(node|bun|deno)( run)?( -\S+)* )?\S*$/;

/** Measures how long an agent has been silent, leaving out the time that it waits for someone on the bus. */
export class Idleness {
  private since = Date.now();
  private readonly waitingCalls = new Set<string | undefined>();

  reset(): void {
    this.since = Date.now();
  }

  notice({ type, tool = "", callId }: AgentEvent): void {
    if (type === "tool_use" && WAITING_TOOL.test(tool)) this.waitingCalls.add(callId);
    if (type === "tool_result") this.waitingCalls.delete(callId);
  }

  /** `processes` shows a wait that was started from a shell. Call this several times within the limit. */
  measure(processes: readonly ProcessRow[]): number {
    if (this.waitingCalls.size > 0 || processes.some((row) => isWaiting(row))) this.reset();
    return Date.now() - this.since;
  }
}

// Only the command itself: a shell's script or an agent's prompt may merely mention it.
function isWaiting(row: ProcessRow): boolean {
  const command = row.command();
  return [thisProgram().at(-1) ?? "", "agent-bus ", "agent-bus.exe"].some((program) => {
    const at = command.indexOf(program);
    const rest = command.slice(at + program.trimEnd().length);
    return at >= 0 && RUNTIME.test(command.slice(0, at)) && WAITING_VERB.test(rest);
  });
}
