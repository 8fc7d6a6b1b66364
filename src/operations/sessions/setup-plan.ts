import { spawnSync } from "node:child_process";
import { delimiter, dirname, resolve } from "node:path";
import type { Plan } from "../../sessions/host.ts";
import { makePlan } from "../../sessions/setup/targets.ts";
import { homeFolder, realPath } from "../../system/paths.ts";
import { locate } from "../../system/programs.ts";
import { lastingProgram } from "../../system/this-program.ts";
import { homeBusFolder } from "../../system/user-folders.ts";
import { VERSION } from "../../version.ts";
import { BUS_TOOLS } from "../bus-tools.ts";
import { AGENT_TOOLS } from "../runs/tools.ts";

/** `agent-bus` where a host will find this release by that name, and otherwise our own full command. */
export function programForHosts(): Plan["program"] {
  const found = locate("agent-bus");
  const folders = (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(folder));
  // npm and npx put their own folders on PATH for one command only, and hosts start no batch file.
  if (!found || !folders.includes(dirname(found)) || /node_modules[\\/]\.bin|\.cmd$/i.test(found))
    return lastingProgram();
  const { stdout } = spawnSync(found, ["--version"], { encoding: "utf8", timeout: 10_000 });
  return stdout?.trim() === VERSION ? ["agent-bus"] : lastingProgram();
}

export function planFor(root: string, folder: string, program: Plan["program"]): Plan {
  const tools = [...BUS_TOOLS, ...AGENT_TOOLS.filter(({ effect }) => effect === "reads")].map(({ name }) => name);
  return makePlan({ root, folder, program, fullProgram: lastingProgram(), home: homeFolder(), tools });
}

/** For the user-level files. They are never committed, and desktop apps read them too, so they get the full path. */
export function globalPlan(): Plan {
  const root = realPath(homeBusFolder()) ?? homeBusFolder();
  return { ...planFor(root, root, lastingProgram()), isGlobal: true };
}
