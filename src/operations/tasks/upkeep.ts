import { cleanTasks } from "../../bus/tasks/cleaner.ts";
import { checkTasks } from "../../bus/tasks/upkeep.ts";
import type { Upkeep } from "../../bus/upkeep/upkeep.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import { dropUnusedVouchers } from "../../work/task-limits.ts";

export const taskUpkeep: Upkeep = {
  checks: { tasks: (bus) => checkTasks(tasksOn(bus)) },
  cleaners: {
    tasks: {
      noun: "ended task",
      clean: (sweep) =>
        sweep.each([tasksOn(sweep.bus)], (on) => {
          const removed = cleanTasks(on, sweep);
          if (!sweep.dryRun) dropUnusedVouchers(on);
          return removed;
        }),
    },
  },
};
