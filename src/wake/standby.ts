// Nothing stays resident that could restart a killed waker, so each waker keeps a second process that takes its place.

import type { ChildProcess } from "node:child_process";
import type { Bus } from "../bus/layout.ts";
import { logFailure } from "../config/failure-log.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import type { Store } from "../runs/store.ts";

/** A waker's side of its standby. `deaths` counts the wakers before this one that died with nothing done. */
export class Standby {
  private readonly store: Store;
  private readonly bus: Bus;
  private readonly name: string;
  private deaths: number;
  private child: ChildProcess | undefined;

  constructor(store: Store, bus: Bus, name: string, deaths: number) {
    this.store = store;
    this.bus = bus;
    this.name = name;
    this.deaths = deaths;
  }

  /** Starts it unless it is running, and again whenever it is killed. */
  ensure(): void {
    if (this.child) return;
    const { store, bus, name, deaths } = this;
    const child = spawnBackground("standby", store, bus.root, name, String(process.pid), String(deaths));
    // It could not be started, and `spawnBackground` logs why.
    if (child.pid === undefined) return;
    this.child = child;
    // Its exit reports the same thing as a broken pipe.
    child.stdin?.on("error", () => {});
    child.once("exit", (code, signal) => {
      if (this.child !== child) return;
      this.child = undefined;
      if (signal === "SIGKILL" || signal === "SIGTERM") this.ensure();
      else
        logFailure("waker", `Its standby ended with ${signal ?? `exit code ${code}`}.`, { bus: bus.root, who: name });
    });
  }

  reportProgress(): void {
    this.deaths = 0;
    this.child?.stdin?.write(".");
  }

  dismiss(): void {
    const { child } = this;
    this.child = undefined;
    child?.kill("SIGKILL");
  }
}
