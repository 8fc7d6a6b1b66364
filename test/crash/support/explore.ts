// The ways in which a scenario is disturbed. Each yields trials: a description and what to do to a fresh machine.
import { checkGuarantees } from "./guarantees.ts";
import { Machine, seeded } from "./machine.ts";
import { WRITES } from "./memory-disk.ts";

/** How many random schedules each scenario gets. */
const SCHEDULES = Number(process.env.AGENT_BUS_TEST_SCHEDULES ?? 30);
const ALL = Number.POSITIVE_INFINITY;

export function prepare(product, { setup }) {
  const machine = new Machine(product);
  for (const step of setup) typeof step === "function" ? step(machine) : machine.perform(step);
  return machine;
}

/** Each command with each point at which it can be stopped, among the calls that `matters` picks. */
function* stops(prepared, race, matters) {
  for (const [position, victim] of race.entries()) {
    const { steps } = prepared.copy().spawn(victim).run();
    const rivals = race.filter((_, other) => other !== position);
    for (const [index, step] of [...steps, ["exit"]].entries()) {
      const words = step.filter((word) => typeof word === "string" && !word.includes("\n"));
      if (step[0] === "exit" || matters(step))
        yield { victim, rivals, index, call: step[0], at: `${victim.name} at step ${index} (${words.join(" ")})` };
    }
  }
}

/** Stopping just before a call that changes nothing leaves the same disk as stopping before the next that does. */
const changes = ([call]) => WRITES.has(call) || call === "print";
/** What is done through an open file, or within a process's own staging folder, no rival can tell apart. */
const isShared = ([call, ...args]) =>
  call === "print" || args.some((arg) => typeof arg === "string" && /^\/(?!.*\/tmp\/[^/]+(\/\w+)?$)/.test(arg));

export const DISTURBANCES = {
  *"a kill at each step"(prepared, { race }) {
    for (const { victim, rivals, index, at } of stops(prepared, race, changes))
      yield [
        `kill ${at}`,
        (machine) => {
          machine
            .spawn(victim, index % 2 === 1)
            .run(index)
            .kill();
          for (const rival of rivals) machine.spawn(rival).run(ALL, true);
        },
      ];
  },

  *"a power cut at each step"(prepared, { race }) {
    for (const { victim, index, at } of stops(prepared, race, changes)) {
      const random = seeded(index);
      const kept = { none: () => false, some: () => random() < 0.5, all: () => true };
      for (const [which, survives] of Object.entries(kept))
        yield [
          `cut the power in ${at}, keeping ${which} of the unflushed names`,
          (machine) => {
            machine.spawn(victim).run(index);
            machine.cutPower(survives);
          },
        ];
    }
  },

  *"a failing disk at each step"(prepared, { race }) {
    for (const { victim, index, call, at } of stops(prepared, race, () => true)) {
      // A full or read-only disk stays so; the other two strike once.
      const failures = {
        EIO: (_, step) => step === index,
        ...(WRITES.has(call) && {
          EPERM: (_, step) => step === index,
          EROFS: (call, step) => step >= index && WRITES.has(call),
          ENOSPC: (call, step) => step >= index && WRITES.has(call) && call !== "unlink" && call !== "rmdir",
        }),
      };
      for (const [code, strikes] of Object.entries(failures))
        yield [
          `${code} in ${at}`,
          (machine) => {
            Object.assign(machine.spawn(victim), { failure: (call, step) => strikes(call, step) && code }).run(
              ALL,
              true,
            );
          },
        ];
    }
  },

  *"a rival at each step"(prepared, { race }) {
    for (const { victim, rivals, index, at } of stops(prepared, race, isShared))
      yield [
        `run the rivals in ${at}`,
        (machine) => {
          machine.spawn(victim).run(index);
          for (const rival of rivals) machine.spawn(rival).run();
          machine.finish();
          return { calm: true };
        },
      ];
  },

  *"a pause past the lease at each step"(prepared, { race, pauses = true }) {
    for (const { victim, rivals, index, at } of pauses ? stops(prepared, race, isShared) : [])
      yield [
        `pause sandboxed ${at}`,
        (machine) => {
          machine.spawn(victim, true).run(index);
          machine.now += 11_000;
          for (const rival of rivals) machine.spawn(rival).run(ALL, true);
          machine.finish();
        },
      ];
  },

  *"random schedules"(_, { race, pauses = true }, count = SCHEDULES) {
    for (let seed = 0; seed < count; seed++)
      yield [
        `schedule ${seed}`,
        (machine) => {
          const random = seeded(seed);
          const pick = (items) => items[Math.floor(random() * items.length)];
          const trouble = pick(["none", "none", "kill", "power", pauses ? "pause" : "none"]);
          const processes = race.map((action) => machine.spawn(action, trouble === "pause"));
          const troubleAt = Math.floor(random() * 8);
          for (let turn = 0; turn < 10; turn++) {
            pick(processes).run(Math.floor(random() ** 2 * 60));
            if (turn !== troubleAt) continue;
            if (trouble === "kill") pick(processes).kill();
            if (trouble === "power") machine.cutPower(() => random() < 0.5);
            if (trouble === "pause") machine.now += 11_000;
          }
          machine.finish();
          return { calm: trouble === "none" };
        },
      ];
  },
};

/** Runs the trials and gives their number. Throws at the first that breaks a guarantee, saying how to get there. */
export function runTrials(prepared, trials, checked = new Set(), check = checkGuarantees) {
  let count = 0;
  for (const [description, disturb] of trials) {
    const machine = prepared.copy();
    try {
      const calm = disturb(machine)?.calm;
      const from = prepared.processes.length;
      const outcome = `${calm} ${machine.fingerprint(from)}`;
      if (!checked.has(outcome)) check(machine, { calm, from });
      checked.add(outcome);
    } catch (error) {
      throw new Error(`${error.message}\n  in trial: ${description}`, { cause: error });
    }
    count++;
  }
  return count;
}
