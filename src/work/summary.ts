import { nameSome } from "../runs/worktree/changes.ts";
import { shellWord } from "../system/shell.ts";
import { oneLine, plural, printable } from "../text.ts";
import { isAllDone, type WorkResult } from "./order.ts";

/** How a `work` ended: one line, then what remains to be done about it. */
export function summarise(result: WorkResult): [headline: string, ...rest: string[]] {
  const { branch, done, failed, unchanged = [], waiting, failed_before = [], left = [], stopped } = result;
  const allFailed = [...failed, ...failed_before];
  const hasLanded = done.length > unchanged.length;
  const counts = [
    `${plural(done.length, "task")} done${branch && hasLanded ? ` on ${branch}` : ""}`,
    unchanged.length > 0 && `${unchanged.length} with no file changed (${nameSome(unchanged)})`,
    allFailed.length > 0 && `${allFailed.length} failed (${nameSome(allFailed)})`,
    waiting.length > 0 && `${waiting.length} waiting (${nameSome(waiting)})`,
  ];
  const isIdle = isAllDone(result) && done.length === 0;
  const [first] = allFailed;
  const rest = [
    stopped && `The work stopped early. ${printable(stopped.message)}`,
    ...left.slice(0, 10).map(({ id, why }) => `Left ${id}, since ${oneLine(why)}.`),
    left.length > 10 && `Left ${left.length - 10} more.`,
    first && `To see why, and offer it again: agent-bus task show ${first}; agent-bus task reopen ${first}`,
    (stopped || first) && "To go on, run the same agent-bus work again.",
    !stopped && !first && waiting.length > 0 && "To see what they wait for: agent-bus task ls",
    isIdle && left.length === 0 && !result.continued && "To add some: agent-bus task import plan.json",
    branch && (hasLanded || result.continued) && `To take the changes: git merge ${shellWord(branch)}`,
  ];
  return [
    isIdle ? "No task is left to do." : `${counts.filter(Boolean).join(", ")}.`,
    ...rest.flatMap((line) => line || []),
  ];
}
