import { resolve } from "node:path";
import { isInTree, listFolder } from "../../disk/disk.ts";
import { linesForward } from "../../disk/lines.ts";
import { withLock } from "../../disk/lock.ts";
import { DamagedFile, unlessDamaged } from "../../disk/read.ts";
import { isObject, parseJson } from "../../disk/text.ts";
import { resultOrError } from "../../errors.ts";
import { exists } from "../../system/files.ts";
import { oneLine, plural } from "../../text.ts";
import type { Bus } from "../layout.ts";
import { isAddress } from "../participants/names.ts";
import { hasLeft } from "../participants/participants.ts";
import { keepCopy, quarantine } from "../quarantine.ts";
import { type Finding, findingsOrOk, unreadable } from "../upkeep/finding.ts";
import { endedFiles, readEndedFile } from "./ended.ts";
import { readTasks, summariseTasks, type TaskBus } from "./list.ts";
import { isMailDue, sendDueTaskMail, sendOwedMail } from "./owed-mail.ts";
import { isTaskRecord } from "./record-format.ts";
import { BASE_FILE, merge, readTaskFiles, tasksPath, writeStored } from "./store.ts";
import { isClosed, type TaskRecord, textsOf, withEvent } from "./task.ts";
import { readStoredText, textsPath } from "./texts.ts";

export function checkTasks(on: TaskBus): readonly Finding[] {
  const { bus } = on;
  const damage = unreadable(
    () => readTaskFiles(bus),
    () => rebuildList(bus),
  );
  if (damage.length > 0) return damage;
  const findings = [...endedFiles(bus)].flatMap((path) =>
    unreadable(
      () => readEndedFile(bus, path),
      () => quarantine(bus, "tasks", path),
    ),
  );
  const open = readTasks(on).records.filter((each) => !isClosed(each));
  for (const record of open)
    if (textsOf(record).some((text) => unlessDamaged(() => readStoredText(bus, text)) === undefined))
      findings.push({
        status: "warn",
        detail: `the body or a note of task ${record.id} is lost from ${textsPath(bus)}`,
        cure: `Restore that folder from a backup, or add the task anew after: agent-bus task cancel ${record.id} --only`,
      });
  const orphans = open.filter(
    (record) =>
      record.state === "open" && record.for !== undefined && isAddress(record.for) && hasLeft(bus, record.for),
  );
  for (const { id, for: name } of orphans.slice(0, 10))
    findings.push({
      status: "warn",
      detail: `task ${id} is for ${name}, who has left`,
      cure: `Have ${name} join again, or: agent-bus task cancel ${id}`,
    });
  // On the home bus a task belongs to its project's folder, and no other folder lists it.
  const firstInEach = new Map(open.toReversed().map((record) => [record.workspace, record]));
  for (const [folder, { id, number }] of bus.isHome ? firstInEach : [])
    if (!exists(resolve(bus.root, folder)))
      findings.push({
        status: "warn",
        detail: `the project ${oneLine(folder)} is gone, and has open tasks such as ${id}`,
        cure: `Move it back, or add them anew in its new place after: agent-bus task cancel '${id}#${number}'`,
      });
  if (isMailDue(bus))
    findings.push({
      status: "warn",
      detail: "mail about a task has not been sent yet",
      fix: () => sendDueTaskMail(bus),
    });
  const { abandoned } = summariseTasks(on);
  if (abandoned.length > 0)
    findings.push({
      status: "warn",
      detail: `an agent-bus work that has stopped still has ${plural(abandoned.length, "task")}`,
      cure: `Start it again, or offer each to others: agent-bus task reopen ${abandoned[0]?.id}`,
    });
  return findingsOrOk(findings, `${plural(open.length, "open task")} can be read`);
}

/** Makes a new list from every line that is still a task, and keeps the damaged files in quarantine. */
function rebuildList(bus: Bus): void {
  withLock(bus.disk, "tasks", (owner) => {
    if (!(resultOrError(() => readTaskFiles(bus)) instanceof DamagedFile)) return;
    const bases = listFolder(bus.disk, tasksPath(bus)).filter((name) => BASE_FILE.test(name));
    const paths = [...bases, "list.json"]
      .map((name) => tasksPath(bus, name))
      .filter((path) => isInTree(bus.disk, path));
    const lines = paths.flatMap((path) => Array.from(linesForward(path), ({ text }) => text));
    const ended = [...endedFiles(bus)].flatMap((path) => unlessDamaged(() => readEndedFile(bus, path)) ?? []);
    const records = recoverTasks(lines);
    const known = new Set([...ended, ...records].map(({ number }) => number));
    // A task that is lost must still block those after it.
    const standIns = records.flatMap((record) =>
      (isClosed(record) ? [] : (record.after ?? [])).flatMap((link) => {
        if (known.has(link.number)) return [];
        known.add(link.number);
        const { author, kind, workspace, added_at } = record;
        const result = "Its record was damaged. Cancel it with --only to let those after it go on.";
        const standIn = {
          ...link,
          title: "A lost task",
          state: "failed",
          author,
          kind,
          workspace,
          added_at,
          result,
        } as const;
        return withEvent(standIn, "failed", author, result);
      }),
    );
    for (const path of paths) keepCopy(bus, "tasks", path);
    // Damaged lines count too, so that a lost task's number and id are not given to another.
    const numbersIn = (pattern: RegExp): number[] => lines.map((line) => Number(pattern.exec(line)?.[1] ?? 0));
    const most = (numbers: number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);
    const last_number = most([...known, ...numbersIn(/"(?:last_)?number":(\d{1,12})/)]);
    const last_id = most(numbersIn(/"last_id":(\d{1,12})/));
    const head = parseJson(`${lines.find((line) => line.includes('"last_number":'))}]}`);
    const mail = isObject(head) && Array.isArray(head.mail) ? head.mail : undefined;
    writeStored(bus, owner, { file: { last_number, last_id, mail, tasks: standIns }, base: records }, true);
    sendOwedMail(bus, owner, mail);
  });
}

/** The latest record of each task. One whose later record is damaged may be done by now, so it is not offered again. */
function recoverTasks(lines: readonly string[]): TaskRecord[] {
  const latest = new Map<number, TaskRecord>();
  for (const line of lines) {
    const record = parseJson(line.replace(/,\s*$/, ""));
    if (isTaskRecord(record)) {
      latest.set(record.number, record);
      continue;
    }
    const outdated = latest.get(Number(/^\{"id":"[^"]*","number":(\d+)/.exec(line)?.[1]));
    if (outdated?.state !== "open") continue;
    const result = "Its latest record was damaged. Reopen it, or if it was done, cancel it with --only.";
    const failed = { ...outdated, state: "failed", owner: undefined, result } as const;
    latest.set(outdated.number, withEvent(failed, "failed", outdated.author, result));
  }
  return merge([], [...latest.values()]);
}
