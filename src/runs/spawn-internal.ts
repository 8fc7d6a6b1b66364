import { spawn } from "node:child_process";
import { thisProgram } from "../system/this-program.ts";
import { recordBackgroundProcess } from "./background-processes.ts";
import { withoutParent } from "./environment.ts";
import type { Store } from "./store.ts";

/** Starts a detached copy of this program. A guard learns of its supervisor's death by the end of its stdin. */
export function spawnBackground(role: "supervise" | "guard" | "wake", store: Store, ...about: string[]) {
  const [program, ...args] = thisProgram();
  const child = spawn(program, [...args, "__run", role, store.dir, ...about], {
    cwd: store.dir,
    env: withoutParent(),
    detached: true,
    windowsHide: true,
    stdio: [role === "guard" ? "pipe" : "ignore", "ignore", "ignore"],
  });
  // A failure shows as a missing pid.
  child.on("error", () => {}).unref();
  if (role !== "guard" && child.pid !== undefined) recordBackgroundProcess(store, child.pid);
  return child;
}
