import { BusError } from "../errors.ts";
import type { Ending } from "../runs/run.ts";

/** How long to leave an agent alone when it has not said when its limit ends, and at least. */
const UNKNOWN_RESET_MS = 15 * 60_000;
const LEAST_WAIT_MS = 2_000;

/** Which agents can take a turn now. */
export class AgentPool {
  private readonly resets = new Map<string, number>();
  private readonly loginErrors = new Map<string, string>();

  /** Gives when it can be tried again. */
  noteLimit(agent: string, { resetsAt, endedAt }: Ending): number {
    const ended = Date.parse(endedAt);
    const reset = Math.max(resetsAt ? Date.parse(resetsAt) : ended + UNKNOWN_RESET_MS, ended + LEAST_WAIT_MS);
    this.resets.set(agent, reset);
    return reset;
  }

  noteLoggedOut(agent: string, error: string): void {
    this.loginErrors.set(agent, error);
  }

  /** The first of `agents` that is free, or else the time at which one will be. Throws when none ever will. */
  firstFree(agents: readonly string[]): string | number {
    const usable = agents.filter((agent) => !this.loginErrors.has(agent));
    if (usable.length === 0) {
      const errors = agents.map((agent) => `${agent}: ${this.loginErrors.get(agent)}`);
      throw new BusError("agent_unavailable", `No agent can sign in. ${errors.join(" ")}`);
    }
    const resetOf = (agent: string): number => this.resets.get(agent) ?? 0;
    return usable.find((agent) => resetOf(agent) <= Date.now()) ?? Math.min(...usable.map(resetOf));
  }
}
