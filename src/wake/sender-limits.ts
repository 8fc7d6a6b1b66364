import type { Bus } from "../bus/layout.ts";
import type { Message } from "../bus/mail/message.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import type { Permission } from "../permission.ts";
import { lowest } from "../permission.ts";
import { readRun, readStored, type Store } from "../runs/store.ts";
import { readSeat } from "../sessions/seats/seats.ts";
import { listNames, pathOf } from "../system/files.ts";
import { ledgerFolder, readLedger } from "./ledger.ts";

/** What stood behind a message. */
export interface SenderLimits {
  /** How many wakes in a row led to it. */
  readonly hops: number;
  /** The most that a run woken by it may do. */
  readonly permission: Permission;
}

const vouchers = (store: Store, bus: Bus, name: string): string => pathOf(ledgerFolder(store, bus, name), "vouchers");

/** Records what the process that sent message `id` to `name` knows of itself. A sandbox cannot. */
export function recordSenderLimits(store: Store, bus: Bus, name: string, id: string, origin: SenderLimits): void {
  replaceUnflushed(store, pathOf(vouchers(store, bus, name), id), JSON.stringify({ v: 1, ...origin }));
}

export function dropVouchers(store: Store, bus: Bus, name: string, unread: () => ReadonlySet<string>): void {
  const ids = listNames(vouchers(store, bus, name));
  const kept = unread();
  for (const id of ids) if (!kept.has(id)) removeFile(pathOf(vouchers(store, bus, name), id));
}

/** Every source can only lower the permission and raise the hops. */
export function senderLimitsOf(
  store: Store,
  bus: Bus,
  name: string,
  { id, from, created_at, meta }: Message,
): SenderLimits {
  const voucher = readStored<SenderLimits & { v: 1 }>(pathOf(vouchers(store, bus, name), id));
  const sentAt = Date.parse(created_at);
  const wake = readLedger(store, bus, from).wakes.findLast(
    ({ at, endedAt = Number.POSITIVE_INFINITY }) => at <= sentAt && sentAt <= endedAt,
  );
  const run = readRun(store, from);
  const sender = voucher || wake || run ? undefined : findParticipant(bus, from);
  const seat = sender ? readSeat(bus, sender) : undefined;
  const hops = [voucher?.hops, wake?.hops, run?.hops, meta?.hops].filter(Number.isSafeInteger) as number[];
  return {
    hops: Math.max(0, ...hops),
    // All that is known of a sender with no voucher is that it could write a file.
    permission: lowest(
      voucher?.permission ?? "edit",
      wake?.permission,
      run?.permission,
      seat?.status === "ended" ? undefined : seat?.permission,
      meta?.permission,
    ),
  };
}
