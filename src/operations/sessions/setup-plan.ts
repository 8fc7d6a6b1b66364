import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, dirname, resolve } from "node:path";
import type { Plan } from "../../sessions/host.ts";
import { makePlan } from "../../sessions/setup/targets.ts";
import { locate } from "../../system/programs.ts";
import { thisProgram } from "../../system/this-program.ts";
import { VERSION } from "../../version.ts";
import { BUS_TOOLS } from "../bus-tools.ts";

/** `agent-bus` where a host will find this release by that name, and otherwise our own full command. */
export function programForHosts(): Plan["program"] {
  const found = locate("agent-bus");
  const folders = (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(folder));
  // npm and npx put their own folders on PATH for one command only, and hosts start no batch file.
  if (!found || !folders.includes(dirname(found)) || /node_modules[\\/]\.bin|\.cmd$/i.test(found)) return thisProgram();
  const { stdout } = spawnSync(found, ["--version"], { encoding: "utf8", timeout: 10_000 });
  return stdout?.trim() === VERSION ? ["agent-bus"] : thisProgram();
}

export function planFor(root: string, folder: string, program: Plan["program"]): Plan {
  return makePlan({
    root,
    folder,
    program,
    fullProgram: thisProgram(),
    home: homedir(),
    tools: BUS_TOOLS.map(({ name }) => name),
  });
}
