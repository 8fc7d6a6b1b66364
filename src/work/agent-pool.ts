import { BusError } from "../errors.ts";
import type { Ending } from "../runs/run.ts";

/** How long to leave an agent alone when it has not said when its limit ends, and at least. */
const UNKNOWN_RESET_MS = 15 * 60_000;
const LEAST_WAIT_MS = 2_000;

/** Which agents can take a turn now. */
export class AgentPool {
  private readonly resets = new Map<string, number>();
  private readonly leastWaits = new Map<string, number>();
  private readonly loginErrors = new Map<string, string>();

  /** Gives when it can be tried again. One that keeps naming a reset which does not help is tried ever more rarely. */
  noteLimit(agent: string, { resetsAt, endedAt }: Ending): number {
    const ended = Date.parse(endedAt);
    const before = this.leastWaits.get(agent);
    const isAgain = ended >= (this.resets.get(agent) ?? 0);
    const least = before ? Math.min(before * (isAgain ? 2 : 1), UNKNOWN_RESET_MS) : LEAST_WAIT_MS;
    this.leastWaits.set(agent, least);
    const reset = Math.max(resetsAt ? Date.parse(resetsAt) : ended + UNKNOWN_RESET_MS, ended + least);
    this.resets.set(agent, reset);
    return reset;
  }

  noteCompleted(agent: string): void {
    this.leastWaits.delete(agent);
  }

  noteLoggedOut(agent: string, error: string): void {
    this.loginErrors.set(agent, error);
  }

  /** The first of `agents` that is free, or else the time at which one will be. Throws when none ever will. */
  firstFree(agents: readonly string[]): string | number {
    const usable = agents.filter((agent) => !this.loginErrors.has(agent));
    if (usable.length === 0) {
      const errors = agents.map((agent) => `${agent} cannot sign in: ${this.loginErrors.get(agent)}`);
      throw new BusError("agent_unavailable", errors.join("\n"));
    }
    const resetOf = (agent: string): number => this.resets.get(agent) ?? 0;
    return usable.find((agent) => resetOf(agent) <= Date.now()) ?? Math.min(...usable.map(resetOf));
  }
}
