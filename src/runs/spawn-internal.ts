import { logFailure } from "../config/failure-log.ts";
import { thisProgram } from "../system/this-program.ts";
import { recordBackgroundProcess } from "./background-processes.ts";
import { personsEnvironment } from "./persons-environment.ts";
import type { Store } from "./store.ts";

type Role = "supervise" | "guard" | "wake" | "standby" | "work" | "work-standby" | "notify";

/** Starts a detached copy of this program. A guard or a standby learns of its starter's death by the end of its stdin. */
export function spawnBackground(role: Role, store: Store, ...about: string[]) {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const [program, ...args] = thisProgram();
  const child = spawn(program, [...args, "__run", role, store.dir, ...about], {
    cwd: store.dir,
    env: role === "guard" ? process.env : personsEnvironment(store),
    detached: true,
    windowsHide: true,
    stdio: [role === "guard" || role.endsWith("standby") ? "pipe" : "ignore", "ignore", "ignore"],
  });
  // The caller sees a failure as a missing pid.
  child.on("error", (error) => logFailure(`starting ${role}`, error, { who: about.at(-1) })).unref();
  if (role !== "guard" && child.pid !== undefined) recordBackgroundProcess(store, child.pid);
  return child;
}
