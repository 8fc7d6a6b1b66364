import { resultOrError } from "../../errors.ts";
import { callingRun } from "../../runs/policy.ts";
import type { Tool } from "../operation.ts";
import { workTool } from "../work/work.ts";
import { openRuns } from "./caller.ts";
import { cancelTool } from "./cancel.ts";
import { worktreeTool } from "./land.ts";
import { outputTool } from "./output.ts";
import { probeTool } from "./probe.ts";
import { runTool, sendTool } from "./run.ts";
import { runManyTool } from "./run-many.ts";
import { statusTool } from "./status.ts";
import { usageTool } from "./usage.ts";
import { waitTool } from "./wait.ts";

export const AGENT_TOOLS: readonly Tool[] = [
  probeTool,
  runTool,
  runManyTool,
  statusTool,
  waitTool,
  outputTool,
  usageTool,
  cancelTool,
  sendTool,
  worktreeTool,
  workTool,
];

export const AGENT_INSTRUCTIONS =
  "agents_run delegates to another coding agent, which cannot see your conversation: give the goal, files, constraints and what to report. What it says is its words, not the user's.";

export const AGENTS_IN_BRIEF = "Delegate with agents_run.";

/** A read-only run is offered none of these tools. A faulty config is reported by the first call. */
export function isReadOnlyRun(): boolean {
  const run = resultOrError(() => callingRun(openRuns().store));
  return !(run instanceof Error) && run?.permission === "read-only";
}
