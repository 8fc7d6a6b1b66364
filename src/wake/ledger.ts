// The record of a binding's wakes. It lies in the user's private store, so nothing on a bus can lift a limit.

import { createHash } from "node:crypto";
import type { Bus } from "../bus/layout.ts";
import { fold } from "../bus/participants/names.ts";
import { replace } from "../disk/publish.ts";
import type { Permission } from "../permission.ts";
import type { Run } from "../runs/run.ts";
import { readStored, type Store } from "../runs/store.ts";
import { HOUR_MS } from "../runs/turn-limits.ts";
import { pathOf } from "../system/files.ts";

export interface Wake {
  /** Absent when the run could not be started. */
  readonly run?: string | undefined;
  readonly at: number;
  readonly endedAt?: number | undefined;
  /** 1 when no woken run led to it. */
  readonly hops: number;
  readonly permission: Permission;
}

export interface Ledger {
  readonly v: 1;
  readonly runs: number;
  readonly tokens: number;
  /** Those of the last hour, oldest first, and always the latest. */
  readonly wakes: readonly Wake[];
  /** The mail in the prompt of a wake that has not been finished, and the part of it that is owed a reply. */
  readonly open?: { readonly handed: readonly string[]; readonly owed: readonly string[] } | undefined;
  /** Unread mail that starts no further run, since its run failed or a limit stopped it. */
  readonly tried: readonly string[];
  /** Who has been told of the hourly limit since the last wake. */
  readonly told?: readonly string[] | undefined;
  readonly resume?: Pick<Run, "agent" | "cwd" | "conversation"> | undefined;
  /** Why the latest mail got no reply. */
  readonly problem?: string | undefined;
}

export function ledgerFolder(store: Store, bus: Bus, name: string): string {
  const key = createHash("sha256").update(`${bus.root}\0${fold(name)}`);
  return pathOf(store.dir, "wakes", key.digest("hex").slice(0, 32));
}

export function readLedger(store: Store, bus: Bus, name: string): Ledger {
  const stored = readStored<Ledger>(pathOf(ledgerFolder(store, bus, name), "ledger.json"));
  return stored ?? { v: 1, runs: 0, tokens: 0, wakes: [], tried: [] };
}

export function saveLedger(store: Store, bus: Bus, name: string, ledger: Ledger): void {
  const text = JSON.stringify({ ...ledger, bus: bus.root, name });
  replace(store, pathOf(ledgerFolder(store, bus, name), "ledger.json"), `${text}\n`);
}

export function recentWakes({ wakes }: Ledger): Wake[] {
  return wakes.filter(({ at }) => at > Date.now() - HOUR_MS);
}
