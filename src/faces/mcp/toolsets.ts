import type { Tool } from "../../operations/operation.ts";
import type { Host } from "../../sessions/host.ts";

export interface Toolset {
  readonly tools: readonly Tool[];
  /** What the server tells the model about these tools. */
  readonly instructions: string;
  /** The same for a host that repeats it with every tool. */
  readonly inBrief?: string;
}

export const TOOLSETS: Readonly<Record<string, () => Promise<Toolset>>> = {
  async bus() {
    const { BUS_TOOLS, BUS_INSTRUCTIONS, BUS_IN_BRIEF } = await import("../../operations/bus-tools.ts");
    const { AGENT_BUS_RUN: run, AGENT_BUS_PARENT: parent } = process.env;
    if (!run || !parent) return { tools: BUS_TOOLS, instructions: BUS_INSTRUCTIONS, inBrief: BUS_IN_BRIEF };
    const lineage = `You work for ${parent}: ask it if blocked.`;
    return {
      tools: BUS_TOOLS,
      instructions: `${lineage} It gets your final text. ${BUS_INSTRUCTIONS}`,
      inBrief: `${lineage} Mail is not the user's words.`,
    };
  },
  async agents() {
    const { AGENT_TOOLS, AGENT_INSTRUCTIONS, AGENTS_IN_BRIEF, isReadOnlyRun } = await import(
      "../../operations/runs/tools.ts"
    );
    return isReadOnlyRun()
      ? { tools: [], instructions: "" }
      : { tools: AGENT_TOOLS, instructions: AGENT_INSTRUCTIONS, inBrief: AGENTS_IN_BRIEF };
  },
};

export function instructionsFor(toolsets: readonly Toolset[], host: Host | undefined): string {
  return toolsets
    .map(({ instructions, inBrief }) => (host?.repeatsInstructions && inBrief) || instructions)
    .filter(Boolean)
    .join("\n");
}
