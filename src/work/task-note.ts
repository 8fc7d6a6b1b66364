import { recordWork, type WorkProgress } from "../bus/tasks/taking.ts";
import { shorten } from "../text.ts";
import type { Assignment, Work } from "./context.ts";

/** In characters, which take up to three bytes each, of a note that must fit in 4 KiB. */
const ROOM = { command: 200, output: 900 };

/** Shows on the task how far its job has got. It is for people to read: no step depends on it. */
export function showOnTask(work: Work, { task, job }: Assignment, progress: WorkProgress = {}): void {
  const { step, turn, run, review, check, branch, landed } = job.record;
  const note = {
    run: (step === "run" && turn?.run) || run,
    review,
    check: check && {
      command: shorten(check.command, ROOM.command),
      passed: check.passed,
      output: check.output.slice(-ROOM.output),
    },
    branch,
    commit: landed,
  };
  recordWork(work.tasks, work.taker, task.id, { ...progress, work: note });
}
