// The ways in which a scenario on a Computer is disturbed. A scenario is run once to learn its calls, and then again
// from the start for each call and each kind of trouble.
import assert from "node:assert/strict";
import { systemCode } from "../../../../src/errors.ts";
import { seeded } from "../machine.ts";
import { systemError, WRITES } from "../memory-disk.ts";
import { copyOf, newComputer, PROJECT } from "./user.ts";

const FULL_DISK_MS = 20_000;
const PAUSE_MS = 3_000;

const pathsOf = ([, ...args]) =>
  args.map((arg) => arg?.path ?? arg).filter((arg) => typeof arg === "string" && arg[0] === "/");
const takesSpace = ([call]) => WRITES.has(call) && !["unlink", "rmdir", "truncate"].includes(call);
const changes = ([call]) => WRITES.has(call) || ["print", "spawn", "signal"].includes(call);
/** No other process can tell how far one has got with a file that it is staging. */
const isStaging = (step) => pathsOf(step).length > 0 && pathsOf(step).every((path) => path.includes("/tmp/"));
const isSeen = (step) => changes(step) && !isStaging(step);

function failWith(code, step) {
  throw systemError(code, `injected at ${step[0]}`);
}

/**
 * Each gives, for one call, the troubles that may strike just before it. A trouble may return a function, which is
 * then called before every later call.
 */
export const TROUBLES = {
  "a kill at each step": (step) =>
    isSeen(step) && step[0] !== "fsync" && { kill: (computer, process) => computer.kill(process) },

  "a power cut at each step": (step, index) =>
    isSeen(step) && {
      "a power cut that keeps no unflushed name": (computer) => computer.cutPower(() => false),
      "a power cut that keeps some unflushed names"(computer) {
        const random = seeded(index);
        computer.cutPower(() => random() < 0.7);
      },
    },

  "a failed call at each step": (step) =>
    step[0] !== "stat" && {
      EIO: () => failWith(step[0] === "spawn" ? "EAGAIN" : "EIO", step),
    },

  "a full disk at each step": (step) =>
    takesSpace(step) &&
    isSeen(step) && {
      "a disk that is full for a while"(computer) {
        // The bus and the private store may be on different disks.
        const isOnBus = (each) => pathsOf(each).some((path) => path.startsWith(PROJECT));
        const until = computer.now + FULL_DISK_MS;
        return (later) =>
          computer.now < until && takesSpace(later) && isOnBus(later) === isOnBus(step) && failWith("ENOSPC", later);
      },
    },

  "a rival at each step": (step, _, { rival }) =>
    rival &&
    isSeen(step) &&
    step[0] !== "fsync" && {
      "the rival"(computer, process) {
        const other = rival(computer);
        computer.runOthers(process, () => !other.isAlive, PAUSE_MS);
      },
    },

  "a pause at each step": (step) =>
    isSeen(step) &&
    step[0] !== "fsync" && { "a pause": (computer, process) => computer.runOthers(process, () => false, PAUSE_MS) },
};

/** The computer that an unhandled rejection belongs to. */
let running = null;

export async function prepare(load, scenario) {
  if (!running) process.on("unhandledRejection", (error) => running.current.crash(error));
  running = newComputer(load);
  await scenario.setup(running);
  return running;
}

function strikeAt(index, strike) {
  let [calls, afterwards] = [0];
  return (process, step) => {
    if (calls++ === index) afterwards = strike(process.computer, process);
    afterwards?.(step);
  };
}

async function runTrial(prepared, scenario, newDisturb, hasFailedCalls, postponedTurns = []) {
  const computer = copyOf(prepared);
  running = Object.assign(computer, { disturb: newDisturb(), postponedTurns });
  const started = scenario.start(computer);
  await computer.run();
  if (computer.blockedTurn)
    return runTrial(prepared, scenario, newDisturb, hasFailedCalls, [...postponedTurns, computer.blockedTurn]);
  computer.disturb = undefined;
  const isExplained = ({ error }) => hasFailedCalls && (systemCode(error) || error.name === "BusError");
  const crash = computer.crashes.find((each) => !isExplained(each));
  assert(!crash, `${crash?.process.name} crashed: ${crash?.error.stack}`);
  const { killed, boots } = computer;
  const [lostPower, victims] = [boots > 1, [...killed]];
  await scenario.check(computer, started, { lostPower, hasFailedCalls, killed: victims });
}

/** Runs every `stride`th trial of one kind of trouble. Stops at the first complaint that matches `sought`. */
export async function runTrials(prepared, scenario, kind, { sought, stride = 1 }) {
  const [steps, failures] = [[], []];
  const noteAs =
    (trial) =>
    ({ message }) =>
      failures.push({ complaint: message, trial });
  const record = (process, step) => steps.push([process.name, step]);
  await runTrial(prepared, scenario, () => record, false).catch(noteAs("with no trouble at all"));
  const all = (failures.length > 0 ? [] : steps).flatMap(([name, step], index) =>
    Object.entries(TROUBLES[kind](step, index, scenario) || {}).map(([trouble, strike]) => ({
      newDisturb: () => strikeAt(index, strike),
      name: `${trouble} at step ${index}, where ${name} would ${step[0]} ${pathsOf(step).at(-1) ?? ""}`,
    })),
  );
  const every = (gap, offset) => all.filter((_, index) => index % gap === offset);
  // A fault shows at several steps in a row, mostly late ones, so a search takes long strides from the end.
  const trials = sought ? [0, 3, 6, 2, 5, 1, 4].flatMap((offset) => every(7, offset).reverse()) : every(stride, 0);
  for (const { newDisturb, name } of trials) {
    await runTrial(prepared, scenario, newDisturb, /failed call|full disk/.test(kind)).catch(noteAs(name));
    if (sought?.test(failures.at(-1)?.complaint)) break;
  }
  return { count: trials.length, failures };
}
