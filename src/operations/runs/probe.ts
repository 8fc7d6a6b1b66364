import * as v from "valibot";
import { readConfig } from "../../config/config.ts";
import { type Probed, probeAgents } from "../../runs/probe.ts";
import { oneLine } from "../../text.ts";
import { toggle } from "../fields.ts";
import { defineOperation, defineTool } from "../operation.ts";
import { table } from "../text/table.ts";
import { next } from "../text/view.ts";

const isMissing = ({ cause }: Probed): boolean => cause === "not_installed";
const isBarred = ({ cause }: Probed): boolean => cause === "not_allowed";

export const probe = defineOperation({
  summary: "List the agent CLIs that can be run on this machine",
  examples: ["agents probe", "agents probe --refresh --json"],
  input: v.strictObject({ refresh: toggle("ask each CLI for its version again") }),
  async run({ refresh = false }, context) {
    context.progress("Looking for agent CLIs…");
    return { agents: await probeAgents(readConfig().agents, refresh) };
  },
  render({ agents }, view) {
    const ready = agents
      .filter(({ available }) => available)
      .map(({ id, version = "", path = "" }) => [view.name(id), view.good("ready"), version, view.dim(oneLine(path))]);
    const unusable = agents
      .filter((agent) => !agent.available && !isMissing(agent) && !isBarred(agent))
      .map(({ id, reason }) => view.dim(`${id} cannot run: ${oneLine(reason ?? "")}`));
    const missing = agents.filter(isMissing).map(({ id }) => id);
    const barred = agents.filter(isBarred).map(({ id }) => id);
    const [first] = agents;
    return [
      ready.length > 0 ? table(ready) : "No agent CLI can run here yet.",
      "",
      ...unusable,
      view.dim(`Not installed: ${missing.join(", ") || "none"}`),
      ...(barred.length > 0 ? [view.dim(`Not in agents.allowedAgents: ${barred.join(", ")}`)] : []),
      first?.available
        ? next(view, "To start one", `agents run ${first.id} "Explain this project" --wait 5m`)
        : "Install one of them, or describe your own in the config (docs/config.md).",
    ];
  },
});

export const probeTool = defineTool({
  name: "agents_probe",
  description: "List the agent CLIs on this machine, and why any cannot run.",
  effect: "reads",
  input: v.strictObject({ refresh: v.optional(v.boolean()) }),
  keeps: ["agents"],
  async run(input, context) {
    const { agents } = await probe.run({ refresh: input.refresh }, context);
    // Most are not installed, and a model pays for each word.
    return {
      agents: agents.filter((agent) => !isMissing(agent)),
      notInstalled: agents.filter(isMissing).map(({ id }) => id),
    };
  },
});
