// `work`, in place, since this computer has no git. Guarantee 11: a task is in at most one run at a time.
// Guarantee 12: it is not stranded. test/work/kills.test.ts kills a real one at each of its git commands.
import assert from "node:assert/strict";
import { command, joinAll, resultOf, start } from "./user.ts";

const WORK = ["work", "--agent", "bot"];
/** A prompt has the titles of the tasks before its own, so only the bodies name the jobs. */
const PLAN = [
  { id: "one", title: "First", body: "job-one" },
  { id: "two", title: "Second", body: "job-two", after: ["one"] },
];

function plan(rival) {
  return {
    async setup(computer) {
      await joinAll(computer);
      await command(computer, "", ["task", "import", "-"], { input: JSON.stringify(PLAN) });
    },
    start: (computer) => [start(computer, "", WORK)],
    rival: (computer) => start(computer, "", rival),
    async check(computer, commands, { lostPower, hasFailedCalls, killed }) {
      computer.now += 30_000;
      await command(computer, "", WORK);
      for (const { id, body } of PLAN) {
        const runs = computer.work.filter(({ jobs }) => jobs.includes(body));
        assert(runs.length > 0, `task ${id} was never run`);
        if (!lostPower && !hasFailedCalls && killed.every((process) => commands.includes(process)))
          assert(runs.length === 1, `task ${id} was run twice`);
      }
      assert(!computer.work.some(({ overlaps }) => overlaps), "the same task was in two runs at once");
      const order = computer.work.flatMap(({ jobs }) => jobs);
      assert(order.lastIndexOf("job-one") < order.indexOf("job-two"), "a task was started early");
      const { tasks } = await command(computer, "", ["task", "ls", "--all"]);
      assert(
        tasks.every(({ id, status, result }) => status === "done" && result === resultOf(id)),
        "a task is not done with its result",
      );
    },
  };
}

export const WORK_SCENARIOS = {
  "work beside a second work": plan(WORK),
  "work beside gc": plan(["gc", "--older-than", "0s"]),
};
