import { describeConflict, findConflicts } from "../bus/holds/holding.ts";
import { placeOf } from "../bus/holds/place.ts";
import { readHolds } from "../bus/holds/store.ts";
import type { Bus } from "../bus/layout.ts";
import { editedPaths, type HookEvent } from "./event.ts";
import type { Host } from "./host.ts";

/** These would take the parent's mail, or change its name or state. */
export const PARENTS_TOOLS = ["recv", "wait", "answer", "join", "set_state"];
const PARENTS_TOOL = new RegExp(`agent.bus_+(${PARENTS_TOOLS.join("|")})$`);
const PARENTS_COMMAND = /(?:^|[\s/;&|(])agent-bus(?: +--json)? +(?:recv|wait|watch|answer|join|leave)\b([^;&|\n]*)/g;

export const NOT_FOR_SUBAGENTS =
  "You are a subagent, and this name and its mail on the bus are your parent's. Leave them to it, and report back instead.";

/** Why a tool call must not go ahead, in words for the model. */
export function reasonToRefuse(bus: Bus, host: Host, name: string, event: HookEvent): string | undefined {
  if (event.isSubagent && actsAsParent(event)) return NOT_FOR_SUBAGENTS;
  const paths = editedPaths(host, event);
  const holds = paths.length > 0 ? readHolds(bus) : [];
  if (holds.length === 0) return undefined;
  const places = paths.map((path) => placeOf(bus, bus.root, path, true));
  const conflicts = findConflicts(bus, name, places, holds).slice(0, 5);
  if (conflicts.length === 0) return undefined;
  const holders = [...new Set(conflicts.map(({ holder }) => holder))].join(" and ");
  return `[agent-bus] ${conflicts.map(describeConflict).join(" ")} Ask ${holders} to release it with the agent-bus ask tool, or work on something else.`;
}

function actsAsParent({ tool, toolInput }: HookEvent): boolean {
  if (PARENTS_TOOL.test(tool)) return true;
  const command = /^(bash|exec)$/i.test(tool) ? String(toolInput.command) : "";
  return [...command.matchAll(PARENTS_COMMAND)].some(([, rest = ""]) => !/--(peer|root|keep|help)\b/.test(rest));
}
