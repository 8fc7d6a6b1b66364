import type { Bus } from "../bus/layout.ts";
import { findId } from "../bus/mail/ids.ts";
import type { Message } from "../bus/mail/message.ts";
import { listUnread } from "../bus/mail/unread.ts";
import { findParticipant } from "../bus/participants/participants.ts";
import { removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { sha256 } from "../hash.ts";
import type { Permission } from "../permission.ts";
import { lowest } from "../permission.ts";
import { readRun, readStored, type Store } from "../runs/store.ts";
import { readSeat } from "../sessions/seats/seats.ts";
import { listNames, pathOf } from "../system/files.ts";
import { ledgerFolder, readLedger, type Wake } from "./ledger.ts";

/** The limits that the sender of a message was under. */
export interface SenderLimits {
  /** How many wakes in a row led to it. */
  readonly hops: number;
  /** The most that a run woken by it may do. */
  readonly permission: Permission;
}

const vouchers = (store: Store, bus: Bus, name: string): string => pathOf(ledgerFolder(store, bus, name), "vouchers");

/** A voucher counts only for the words that it was written for, since anyone on the bus can change a message's file. */
function hashOf({ from, kind, subject, body, artifact }: Message): string {
  const content = JSON.stringify([from, kind, subject, body, artifact?.path]);
  return sha256(content);
}

/** Version 0.1 wrote no hash. */
function isVoucherFor({ sha256 }: { sha256?: string }, message: Message): boolean {
  return sha256 === undefined || sha256 === hashOf(message);
}

/** Where no waker comes to remove the vouchers of read mail, one sender in this many does. */
const PRUNE_EVERY = 64;

/** Records what the process that sent a message to `name` knows of itself. A sandbox cannot. */
export function recordSenderLimits(store: Store, bus: Bus, name: string, message: Message, limits: SenderLimits): void {
  const voucher = JSON.stringify({ v: 1, ...limits, sha256: hashOf(message) });
  replaceUnflushed(store, pathOf(vouchers(store, bus, name), message.id), voucher);
  if (Math.random() < 1 / PRUNE_EVERY) dropVouchers(store, bus, name);
}

export function dropVouchers(store: Store, bus: Bus, name: string): void {
  // Listed first, since a voucher is written after its message.
  const ids = listNames(vouchers(store, bus, name));
  const unread = new Set(Array.from(listUnread(bus, name), ({ file }) => findId(file)));
  for (const id of ids) if (!unread.has(id)) removeFile(pathOf(vouchers(store, bus, name), id));
}

export function senderLimitsOf(store: Store, bus: Bus, name: string, message: Message): SenderLimits {
  return senderLimitsFor(store, bus, name)(message);
}

/** Judges mail to `name`, reading each sender's ledger once. Every source can only lower the permission and raise the hops. */
export function senderLimitsFor(store: Store, bus: Bus, name: string): (message: Message) => SenderLimits {
  const folder = vouchers(store, bus, name);
  const wakesOf = new Map<string, readonly Wake[]>();
  return (message) => {
    const { id, from, created_at, meta } = message;
    const voucher = readStored<SenderLimits & { v: 1; sha256?: string }>(pathOf(folder, id));
    const sentAt = Date.parse(created_at);
    if (!wakesOf.has(from)) wakesOf.set(from, readLedger(store, bus, from).wakes);
    const wake = wakesOf
      .get(from)
      ?.findLast(({ at, endedAt = Number.POSITIVE_INFINITY }) => at <= sentAt && sentAt <= endedAt);
    const run = readRun(store, from);
    const sender = voucher || wake || run ? undefined : findParticipant(bus, from);
    const seat = sender ? readSeat(bus, sender) : undefined;
    const hops = [voucher?.hops, wake?.hops, run?.hops, meta?.hops].filter(Number.isSafeInteger) as number[];
    return {
      hops: Math.max(0, ...hops),
      permission: lowest(
        // All that is known of a sender with no voucher is that it could write a file.
        voucher && isVoucherFor(voucher, message) ? "full" : "edit",
        voucher?.permission,
        wake?.permission,
        run?.permission,
        seat?.status === "ended" ? undefined : seat?.permission,
        meta?.permission,
      ),
    };
  };
}
