import { confirmedLiveness, liveness, type ProcessId } from "../system/processes/identity.ts";

// A lease is a record that its owner renews, to show that it lives to those who cannot see its process.

export const LEASE_MS = 10_000;
export const RENEW_MS = 2_500;

/** `leased`: we cannot see the process, and trust its lease. */
export type OwnerStatus = "alive" | "leased" | "dead";

/** A time far ahead counts as old too, since a clock that was set back would otherwise keep a lease for ever. */
export function isLeaseFresh(renewedAt: number, leaseMs = LEASE_MS): boolean {
  return Math.abs(Date.now() - renewedAt) <= leaseMs;
}

/** The process decides where it can be seen, and the lease where it cannot. */
export function leaseStatus(owner: ProcessId, renewedAt: number): OwnerStatus {
  const life = liveness(owner);
  if (life === "alive" || life === "dead") return life;
  if (isLeaseFresh(renewedAt)) return life === "unknown" ? "leased" : "alive";
  // A laptop that has just woken has renewed nothing. Whoever renewed the lease had started by then.
  const started_by = owner.started_by ?? (owner.start ? undefined : renewedAt);
  return confirmedLiveness({ ...owner, started_by }) === "alive" ? "alive" : "dead";
}
