// What stands behind a task. The bus can be written from any sandbox, so a task's claim to come from the person, or
// to allow everything, counts only with a voucher in the private store that holds the hash of its content.

import type { Bus } from "../bus/layout.ts";
import type { ParticipantKind } from "../bus/participants/participants.ts";
import { readTasks, type TaskBus } from "../bus/tasks/list.ts";
import type { Task } from "../bus/tasks/task.ts";
import { openPrivateFolder, privatePath } from "../config/private-store.ts";
import { removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readObject } from "../disk/read.ts";
import { shortHash } from "../hash.ts";
import { lowest, type Permission } from "../permission.ts";
import { listNames, pathOf } from "../system/files.ts";

const VOUCHERS = "task-vouchers";

export interface TaskLimits {
  /** The most that a run for this task may do. */
  readonly permission: Permission;
  /** `person` only if that is vouched for. */
  readonly kind: ParticipantKind;
  /** Whether its content, author and kind are known to be as they were added. */
  readonly isVouched: boolean;
}

const voucherFolderName = (bus: Bus): string => shortHash(bus.root);

/** Covers all that its author wrote or was, and its number, so that a copy of a task is not vouched for. */
function hashOf(task: Task): string {
  const { number, id, title, body, after, author, kind, permission, hops, workspace, added_at } = task;
  return shortHash(
    JSON.stringify([number, id, title, body, after, task.for, author, kind, permission, hops, workspace, added_at]),
  );
}

/** Records that this process added these tasks. A sandbox cannot, and throws. */
export function vouchForTasks(bus: Bus, voucher: string, tasks: readonly Task[]): void {
  const hashes = Object.fromEntries(tasks.map((task) => [task.number, hashOf(task)]));
  const path = privatePath(VOUCHERS, voucherFolderName(bus), voucher);
  replaceUnflushed(openPrivateFolder(VOUCHERS), path, JSON.stringify({ v: 1, hashes }));
}

let lastRead: { path: string; hashes: Record<number, string> } | undefined;

function vouchedHash(bus: Bus, { voucher = "", number }: Task): string | undefined {
  if (!/^\d{13}-[0-9a-f]{20}$/.test(voucher)) return undefined;
  const path = privatePath(VOUCHERS, voucherFolderName(bus), voucher);
  const hashes =
    lastRead?.path === path ? lastRead.hashes : (readObject(path)?.hashes as Record<number, string> | undefined);
  if (hashes) lastRead = { path, hashes };
  return hashes?.[number];
}

/** `task` must have its whole body, so not be a brief view. */
export function limitsOfTask(bus: Bus, task: Task): TaskLimits {
  if (vouchedHash(bus, task) === hashOf(task))
    return { permission: lowest("full", task.permission), kind: task.kind, isVouched: true };
  // All that is known of its author is that it could write a file.
  return { permission: lowest("edit", task.permission), kind: task.kind === "run" ? "run" : "agent", isVouched: false };
}

export function dropUnusedVouchers(on: TaskBus): void {
  const folder = privatePath(VOUCHERS, voucherFolderName(on.bus));
  // A voucher is written just before its tasks are.
  const old = listNames(folder).filter((name) => Number.parseInt(name, 10) < Date.now() - 3_600_000);
  const used = new Set((old.length > 0 ? readTasks(on).withEnded() : []).map(({ voucher }) => voucher));
  for (const name of old) if (!used.has(name)) removeFile(pathOf(folder, name));
}
