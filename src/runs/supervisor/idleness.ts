import { newToken, removeFile } from "../../disk/disk.ts";
import { bestEffort } from "../../errors.ts";
import { exists, pathOf } from "../../system/files.ts";
import type { AgentEvent } from "../drivers/driver.ts";

/** The names under which agents report a call of one of our tools that waits. */
const WAITING_TOOL = /bus.*[_.: ](ask|wait|recv)$|^(ask|wait|recv)\b.*bus|agents_wait/i;

/** Measures how long an agent has been silent, leaving out the time that it waits for someone on the bus. */
export class Idleness {
  /** The file that the agent's commands make while they wait. */
  readonly waitMark: string;
  private since = Date.now();
  private readonly waitingCalls = new Set<string | undefined>();

  /** `folder` is one that the agent's sandbox may write in. */
  constructor(folder: string) {
    this.waitMark = pathOf(folder, `${Date.now()}-${newToken()}`);
  }

  reset(): void {
    this.since = Date.now();
  }

  notice({ type, tool = "", callId }: AgentEvent): void {
    if (type === "tool_use" && WAITING_TOOL.test(tool)) this.waitingCalls.add(callId);
    if (type === "tool_result") this.waitingCalls.delete(callId);
  }

  /** Call this several times within the limit. */
  measure(): number {
    if (this.waitingCalls.size > 0 || exists(this.waitMark)) this.reset();
    this.removeWaitMark();
    return Date.now() - this.since;
  }

  removeWaitMark(): void {
    bestEffort(() => removeFile(this.waitMark));
  }
}
