import type { Task } from "../../../../bus/tasks/task.ts";

/** Names one task for good. An id alone may be used again by a later plan, or by another project on the home bus. */
export function referenceTo({ id, number }: Task): string {
  return `${id}#${number}`;
}
