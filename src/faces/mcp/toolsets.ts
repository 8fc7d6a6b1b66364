import type { Tool } from "../../operations/operation.ts";

export interface Toolset {
  readonly tools: readonly Tool[];
  /** What the server tells the model about these tools. */
  readonly instructions: string;
}

export const TOOLSETS: Readonly<Record<string, () => Promise<Toolset>>> = {
  async bus() {
    const { BUS_TOOLS, BUS_INSTRUCTIONS } = await import("../../operations/bus-tools.ts");
    const { AGENT_BUS_RUN: run, AGENT_BUS_PARENT: parent } = process.env;
    const lineage =
      run && parent ? `You work for ${parent}: ask it when you are blocked. It gets your final text. ` : "";
    return { tools: BUS_TOOLS, instructions: lineage + BUS_INSTRUCTIONS };
  },
  async agents() {
    const { AGENT_TOOLS, AGENT_INSTRUCTIONS, isReadOnlyRun } = await import("../../operations/runs/tools.ts");
    return isReadOnlyRun() ? { tools: [], instructions: "" } : { tools: AGENT_TOOLS, instructions: AGENT_INSTRUCTIONS };
  },
};
