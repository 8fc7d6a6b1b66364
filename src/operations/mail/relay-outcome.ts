import type { Bus } from "../../bus/layout.ts";
import { readLink, readRelayStatus, remotePresence, siteOf } from "../../bus/sites/sites.ts";
import { oneLine } from "../../text.ts";
import { age } from "../text/view.ts";

/** Why mail for other sites stays on this disk, or undefined when it does not. */
export function whyNotRelayed(bus: Bus, { site, running, connected } = readRelayStatus(bus)): string | undefined {
  if (connected) return undefined;
  if (running) return "the relay cannot reach its server";
  return `the relay is not running (agent-bus relay --server URL --as ${oneLine(readLink(bus)?.site ?? site ?? "SITE")})`;
}

/** How a message to `address`, at another site, will get there. */
export function describeRelaying(bus: Bus, address: string): string {
  const status = readRelayStatus(bus);
  const reason = whyNotRelayed(bus, status);
  const unchecked = status.sites.length === 0 ? " No other site has been heard from, so the name is not checked." : "";
  if (reason) return `It is waiting on this disk, since ${reason}.${unchecked}`;
  const [site, { linked, online, seen_at }] = [siteOf(address), remotePresence(status, address)];
  if (linked) return `The relay is passing it to ${site}${online ? `, where ${address} is online` : ""}.`;
  const seen = seen_at ? ` again (last seen ${age(seen_at)})` : "";
  return `The relay is passing it to the server, where it waits until ${site} links${seen}.${unchecked}`;
}
