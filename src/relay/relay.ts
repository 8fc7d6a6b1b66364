import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { connect } from "@nats-io/transport-node";
import type { Bus } from "../bus/layout.ts";
import { checkName, fold } from "../bus/participants/names.ts";
import { type Link, readLink, relayPath } from "../bus/sites/sites.ts";
import { logFailure } from "../config/failure-log.ts";
import { ensureFolder } from "../disk/disk.ts";
import { isOurs, lockOwner, tryLock, unlock } from "../disk/lock.ts";
import { Owner } from "../disk/owner.ts";
import { replace } from "../disk/publish.ts";
import { formatJson } from "../disk/text.ts";
import { BusError } from "../errors.ts";
import { quote } from "../text.ts";
import { connectionOptions, explainFailure } from "./connection.ts";
import { exchangeOver } from "./exchange.ts";
import { type RelayEvent, Reporter } from "./reporter.ts";

const MAX_LINK_NAME_BYTES = 64;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [100, 2_000];

interface RelayOptions {
  readonly server: string;
  readonly as: string;
  readonly bus?: string | undefined;
  readonly replicas: number;
}

interface Exchange extends Link {
  sent: number;
  received: number;
  /** The other sites that have ever linked. */
  sites: string[];
  problems: string[];
}

export async function exchangeOnce(bus: Bus, options: RelayOptions, stop: AbortSignal): Promise<Exchange> {
  const problems: string[] = [];
  using relay = openRelay(bus, options, (event) => event.event === "problem" && problems.push(event.text));
  const failure = await relay.connect(true, stop);
  if (stop.aborted)
    throw new BusError("interrupted", "Stopped before the exchange was over. Nothing is lost; run it again.");
  if (failure) logFailure("relay", failure, { bus: bus.root });
  if (failure?.code === "relay_unreachable")
    throw new BusError(failure.code, `${failure.message} What was not sent waits on this disk; run this again later.`);
  if (failure) throw failure;
  const { sent, received, sites } = relay.reporter;
  return { ...relay.link, sent, received, sites, problems };
}

/** Connects again for as long as it takes. Gives up only when the site is taken, or the first link is refused. */
export async function keepLinked(
  bus: Bus,
  options: RelayOptions,
  stop: AbortSignal,
  tell: (event: RelayEvent) => void,
): Promise<void> {
  let hasLinked = false;
  using relay = openRelay(bus, options, (event) => {
    hasLinked ||= event.event === "linked";
    tell(event);
  });
  for (let retryMs = FIRST_RETRY_MS; !stop.aborted; retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS)) {
    const began = Date.now();
    const failure = await relay.connect(false, stop);
    if (!failure || stop.aborted) return;
    if (failure.code === "site_taken" || (!hasLinked && failure.code !== "relay_unreachable")) {
      logFailure("relay", failure, { bus: bus.root });
      throw failure;
    }
    relay.reporter.problem(`${failure.message} Mail waits on this disk while the relay tries again.`);
    if (Date.now() - began > LONGEST_RETRY_MS) retryMs = FIRST_RETRY_MS;
    await pause(retryMs * (0.5 + Math.random()), undefined, { signal: stop }).catch(() => {});
  }
}

interface Relay extends Disposable {
  readonly link: Link;
  readonly reporter: Reporter;
  /** Exchanges mail over one connection. Gives the failure that ended it, if any. */
  connect(once: boolean, stop: AbortSignal): Promise<BusError | undefined>;
}

function openRelay(bus: Bus, options: RelayOptions, tell: (event: RelayEvent) => void): Relay {
  const link = linkOf(bus, options);
  const connection = connectionOptions(options.server, link.site);
  const lock = relayPath(bus, "lock");
  ensureFolder(bus.disk, dirname(lock));
  const owner = new Owner(bus.disk).keepRenewing();
  if (!isOurs(tryLock(owner, lock))) {
    owner.close();
    throw new BusError(
      "relay_running",
      `A relay is running on this bus already (process ${lockOwner(bus.disk, lock)?.pid}), and exchanges its mail. Stop it to start another.`,
    );
  }
  const reporter = new Reporter(bus, link.site, (event) => {
    // Only now, so that a name that was refused or mistyped is not kept.
    if (event.event === "linked" && !readLink(bus))
      replace(bus.disk, relayPath(bus, "site.json"), formatJson({ v: 1, ...link }));
    tell(event);
  });
  return {
    link,
    reporter,
    async connect(once, stop) {
      const settings = { bus, link, reporter, replicas: options.replicas, token: owner.token, once };
      const failure = await connect(connection)
        .then((connected) => exchangeOver(connected, settings, stop))
        .then(
          () => undefined,
          (error: unknown) => explainFailure(error, connection.servers.join(",")),
        );
      reporter.unlinked(stop.aborted ? undefined : failure?.message);
      return failure;
    },
    [Symbol.dispose]() {
      unlock(owner, lock);
      owner.close();
    },
  };
}

function linkOf(bus: Bus, options: RelayOptions): Link {
  const known = readLink(bus);
  const id = options.bus ?? known?.bus ?? bus.id;
  if (id === undefined)
    throw new BusError("invalid_input", 'bus.json has no "id". Give every site the same one with: --bus ID');
  const link = { site: linkName(options.as, "site"), bus: linkName(id, "bus") };
  if (!known || (known.site === link.site && known.bus === link.bus)) return link;
  throw new BusError(
    "site_changed",
    `This is the site ${quote(known.site)} of bus ${quote(known.bus)}, and its mail is addressed so. Use those with --as and --bus or, to start anew, delete ${relayPath(bus, "site.json")}`,
  );
}

function linkName(typed: string, what: string): string {
  const name = checkName(fold(checkName(typed.trim(), what)), what);
  if (Buffer.byteLength(name) <= MAX_LINK_NAME_BYTES) return name;
  throw new BusError("invalid_name", `${quote(typed)} cannot be a ${what} name: it is longer than 64 bytes.`);
}
