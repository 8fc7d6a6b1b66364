// Stands in for src/system/calls.ts, and makes Linux behave as a Mac does on a bad day.
// Always: the host name changes, and a file watch starts late. SIMULATED_FAULTS adds any of the faults below.
import { spawnSync } from "node:child_process";
import { EventEmitter } from "node:events";
import { readlinkSync, watch } from "node:fs";

const faults = process.env.SIMULATED_FAULTS?.split(",") ?? [];
const WATCH_DELAY_MS = 200;

export const hostName = () => process.env.SIMULATED_HOST_NAME ?? `dhcp-${Math.random()}.local`;

let deafUntil = 0;

/** `deaf-watch`: no event ever comes. */
export function watchPath(path, options = {}, listener = undefined) {
  const restart = () => {
    deafUntil = faults.includes("deaf-watch") ? Infinity : Date.now() + WATCH_DELAY_MS;
  };
  const watcher = new EventEmitter();
  const real = watch(path, options, (...change) => Date.now() < deafUntil || watcher.emit("change", ...change));
  real.on("error", (error) => watcher.emit("error", error));
  if (listener) watcher.on("change", listener);
  restart();
  watcher.close = () => {
    restart();
    real.close();
  };
  return watcher;
}

const reused = new Set();

/** `reused-pids`: the pid of every process that has ended belongs to a later one. */
export function isPidInUse(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    if (error.code !== "ESRCH") return true;
    return pid > 0 && faults.includes("reused-pids") && !!reused.add(pid);
  }
}

/** `no-ps`: a sandbox refuses ps. Otherwise Linux's own ps answers, with the two differences made up for. */
export function runSystemTool(program, args) {
  if (faults.includes("no-ps")) return { output: "", pid: 0 };
  const translated = args.map((arg) => ({ "-axww": "axww", "-axEww": "axeww" })[arg] ?? arg);
  const options = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 28 };
  const { stdout, pid } = spawnSync(program, translated, options);
  if (!args.at(-1).endsWith("comm=")) return { output: stdout, pid };
  const withPaths = stdout.replace(/^( *(\d+) .*? \d\d:\d\d:\d\d \d{4} ).*$/gm, (row, head, each) => {
    try {
      return head + readlinkSync(`/proc/${each}/exe`);
    } catch {
      return row;
    }
  });
  const strangers = [...reused].map((each) => `${each} 1 ${each} S Fri Jan  1 00:00:00 2100 /bin/sleep\n`);
  return { output: withPaths + strangers.join(""), pid };
}
