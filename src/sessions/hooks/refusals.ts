import type { Bus } from "../../bus/layout.ts";
import { whyNotEdit } from "../../runs/edit-refusal.ts";
import type { Host } from "../host.ts";
import { editedPaths, type HookEvent } from "./event.ts";

/** These would take the parent's mail, or change its name or state. */
const PARENTS_TOOLS = ["recv", "wait", "answer", "join", "set_state"];
const PARENTS_TOOL = new RegExp(`agent.bus_+(${PARENTS_TOOLS.join("|")})$`);
/** What a model is about to type is all there is to go by. This catches its mistakes, and is no barrier. */
const PARENTS_COMMAND =
  /(?:^|[\s/\\;&|("'])agent-bus(?:\.exe|\.cmd)?["']?(?: +--json)? +(?:recv|wait|watch|answer|join|leave)\b([^;&|\n]*)/gi;

export const NOT_FOR_SUBAGENTS =
  "You are a subagent, and this name and its mail on the bus are your parent's. Leave them to it, and report back instead.";

/** Why a tool call must not go ahead, in words for the model. */
export function reasonToRefuse(bus: Bus, host: Host, name: string, event: HookEvent): string | undefined {
  if (event.isSubagent && actsAsParent(event)) return NOT_FOR_SUBAGENTS;
  return whyNotEdit(bus, name, editedPaths(host, event));
}

function actsAsParent({ tool, toolInput }: HookEvent): boolean {
  if (PARENTS_TOOL.test(tool)) return true;
  const command = /^(bash|exec|powershell|run_shell_command)$/i.test(tool) ? String(toolInput.command) : "";
  return [...command.matchAll(PARENTS_COMMAND)].some(([, rest = ""]) => !/--(peer|root|keep|help)\b/.test(rest));
}
