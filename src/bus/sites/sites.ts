// What the other verbs know of the relay, all of it from files: none of them opens a connection.

import * as v from "valibot";
import { isLeaseFresh } from "../../disk/lease.ts";
import { isLocked } from "../../disk/lock.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { listNames } from "../../system/files.ts";
import { oneLine } from "../../text.ts";
import { readEditedFile } from "../edited-file.ts";
import { type Bus, busPath } from "../layout.ts";
import { fold, isAddress, sameName } from "../participants/names.ts";

/** A relay that has not been heard from for this long counts as gone. */
export const SITE_LEASE_MS = 15_000;

const LinkSchema = lazySchema(() => v.object({ site: v.string(), bus: v.string() }));
const StatusSchema = lazySchema(() =>
  v.object({
    /** The name that the relay was last started with, even if it never linked. */
    site: v.optional(v.string()),
    connected: v.boolean(),
    problem: v.optional(v.string()),
    /** The messages from other sites that the server may still send again: these ids, and all from that one on. */
    unsettled: v.optional(v.array(v.string())),
    unsettled_from: v.optional(v.string()),
    sites: v.array(
      v.object({ name: v.string(), seen_at: v.string(), linked: v.boolean(), online: v.array(v.string()) }),
    ),
  }),
);

/** Which site of which bus this folder is. */
export type Link = v.InferOutput<typeof LinkSchema>;
export type Site = Omit<RelayStatus["sites"][number], "name">;
export type RelayStatus = v.InferOutput<typeof StatusSchema>;

export function relayPath(bus: Bus, file: "site.json" | "status.json" | "lock" | "read" | "read.old"): string {
  return busPath(bus, "relay", file);
}

/** `ci` for `api@ci`, and undefined for a local name. */
export function siteOf(address: string): string | undefined {
  return address.split("@")[1];
}

export function nameOf(address: string): string {
  return address.split("@")[0] as string;
}

export function isRemote(address: string): boolean {
  return address.includes("@");
}

/** Refuses to act for a participant or group that lives elsewhere. `what` is what can be done only there. */
export function requireLocal(address: string, what: string): string {
  if (!isRemote(address)) return address;
  throw new BusError("remote_name", `${oneLine(address)} lives at another site, and only there can anyone ${what}.`);
}

/** The addresses whose inbox has mail for another site: its participants, and its groups. */
export function outboxes(bus: Bus): string[] {
  return listNames(busPath(bus, "participants")).filter((name) => isRemote(name) && isAddress(name));
}

export function readLink(bus: Bus): Link | undefined {
  return readEditedFile(relayPath(bus, "site.json"), LinkSchema);
}

/** `web` for `web@laptop` at the site laptop, so that one address works everywhere. */
export function withoutOwnSite(bus: Bus, address: string): string {
  const site = siteOf(address);
  return site !== undefined && fold(site) === readLink(bus)?.site ? nameOf(address) : address;
}

/**
 * The stored spelling of a remote address that cannot be checked yet, because the relay was started here and has heard
 * from no other site. That happens in a fresh clone whose server is down, and at the first site to link.
 */
export function uncheckedAddress(bus: Bus, typed: string): string | undefined {
  const site = siteOf(typed);
  if (site === undefined || !isAddress(typed)) return undefined;
  const status = readRelayStatus(bus);
  if (status.site === undefined || status.site === fold(site) || status.sites.length > 0) return undefined;
  return outboxes(bus).find((known) => sameName(known, typed)) ?? `${nameOf(typed).normalize("NFC")}@${fold(site)}`;
}

/** The stored spelling of `user` at a known site, which lists its person only once that address has been used. */
export function personAtSite(bus: Bus, typed: string): string | undefined {
  const site = siteOf(typed);
  if (site === undefined || !isAddress(typed) || !sameName(nameOf(typed), "user")) return undefined;
  return readRelayStatus(bus).sites.some(({ name }) => sameName(name, site)) ? `user@${fold(site)}` : undefined;
}

/** What the relay last wrote, and whether it still runs. */
export function readRelayStatus(bus: Bus): RelayStatus & { running: boolean } {
  const running = isLocked(bus.disk, relayPath(bus, "lock"));
  const stored = resultOrError(() => readEditedFile(relayPath(bus, "status.json"), StatusSchema));
  const status = stored === undefined || stored instanceof Error ? { connected: false, sites: [] } : stored;
  return { ...status, running, connected: running && status.connected };
}

/** Whether a remote participant or group can be reached, as far as this site can tell now. */
export function remotePresence(
  status: RelayStatus,
  address: string,
): { seen_at: string | null; linked: boolean; online: boolean } {
  const site = status.sites.find(({ name }) => sameName(name, siteOf(address) ?? ""));
  if (!site) return { seen_at: null, linked: false, online: false };
  const linked = status.connected && site.linked && isLeaseFresh(Date.parse(site.seen_at), SITE_LEASE_MS);
  const online = linked && site.online.some((name) => sameName(name, nameOf(address)));
  return { seen_at: site.seen_at, linked, online };
}
