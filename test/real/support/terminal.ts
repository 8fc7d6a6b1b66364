import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

interface Place {
  readonly dir: string;
  readonly home: string;
  readonly env: Record<string, string>;
}

let opened = 0;

/** An interactive program in a tmux server of its own, driven as a person would drive it. */
export class Terminal {
  private readonly place: Place;
  private readonly socket: string;

  constructor(place: Place, cwd: string, command: string[]) {
    this.place = place;
    this.socket = join(place.dir, `tmux${opened++}`);
    this.tmux("new-session", "-d", "-x", "160", "-y", "50", "-c", cwd, "env", ...command);
  }

  screen(): string {
    return this.tmux("capture-pane", "-p");
  }

  async shows(pattern: RegExp, timeoutMs = 90_000): Promise<void> {
    for (const deadline = Date.now() + timeoutMs; !pattern.test(this.screen()); await sleep(100))
      if (Date.now() > deadline) throw new Error(`The terminal never showed ${pattern}:\n${this.screen()}`);
  }

  /** Waits for something that the program should bring about, and shows the screen if it does not. */
  async during<T>(promise: Promise<T>, timeoutMs = 60_000): Promise<T> {
    const late = Symbol();
    const result = await Promise.race([promise, sleep(timeoutMs, late, { ref: false })]);
    if (result === late) throw new Error(`Nothing happened in the terminal:\n${this.screen()}`);
    return result as T;
  }

  press(...keys: string[]): void {
    this.tmux("send-keys", ...keys);
  }

  async enter(text: string): Promise<void> {
    this.press("-l", text);
    // The hosts take an Enter that follows at once for part of a paste.
    await sleep(800);
    this.press("Enter");
  }

  [Symbol.dispose](): void {
    spawnSync("tmux", ["-S", this.socket, "kill-server"], { env: this.place.env });
  }

  private tmux(...args: string[]): string {
    return execFileSync("tmux", ["-u", "-S", this.socket, ...args], { env: this.place.env, encoding: "utf8" });
  }
}

/** Ends what a test's hosts left running, such as Codex's daemon. They are known by their scratch HOME. */
export function endStrays({ home }: Place): void {
  for (const pid of process.platform === "linux" ? readdirSync("/proc").filter(Number) : []) {
    try {
      if (readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`HOME=${home}`)) process.kill(+pid, 9);
    } catch {
      // It ended by itself.
    }
  }
}
