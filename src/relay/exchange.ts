import { setTimeout as pause } from "node:timers/promises";
import { errors, type NatsConnection } from "@nats-io/transport-node";
import type { Bus } from "../bus/layout.ts";
import type { Link } from "../bus/sites/sites.ts";
import { logFailure } from "../config/failure-log.ts";
import { deferred } from "./deferred.ts";
import { Inbox } from "./inbox.ts";
import { Lease } from "./lease.ts";
import { removeOrphans } from "./orphans.ts";
import { Outbox } from "./outbox.ts";
import type { Reporter } from "./reporter.ts";
import { RosterSync } from "./roster-sync.ts";
import { openServer } from "./server.ts";

/** How long a relay that was told to stop may take to report what was read, and give up its site. */
const SHUTDOWN_MS = 3_000;

interface ExchangeSettings {
  readonly bus: Bus;
  readonly link: Link;
  readonly reporter: Reporter;
  readonly replicas: number;
  /** Identifies this process in its lease. */
  readonly token: string;
  readonly once: boolean;
}

/** Exchanges mail over one connection until `stop` or, with `once`, until nothing waits. Throws at the first failure of any part. */
export async function exchangeOver(
  connection: NatsConnection,
  settings: ExchangeSettings,
  stop: AbortSignal,
): Promise<void> {
  const ending = new AbortController();
  const failure = deferred<never>();
  const onStop = (): void =>
    void pause(SHUTDOWN_MS, undefined, { signal: ending.signal }).then(failure.reject, () => {});
  if (stop.aborted) onStop();
  stop.addEventListener("abort", onStop);
  void connection.closed().then((error) => failure.reject(error ?? new Error("the connection closed")));
  void watchForDenials(connection).catch(failure.reject);
  try {
    const signal = AbortSignal.any([stop, ending.signal]);
    await Promise.race([exchange(connection, settings, signal, failure.reject), failure.promise]);
  } finally {
    stop.removeEventListener("abort", onStop);
    ending.abort();
    await connection.close();
  }
}

/** A request that the server forbids would otherwise only time out. */
async function watchForDenials(connection: NatsConnection): Promise<void> {
  for await (const status of connection.status())
    if (status.type === "error" && status.error instanceof errors.PermissionViolationError) throw status.error;
}

async function exchange(
  connection: NatsConnection,
  { bus, link, reporter, replicas, token, once }: ExchangeSettings,
  signal: AbortSignal,
  fail: (error: unknown) => void,
): Promise<void> {
  const server = await openServer(connection, link, replicas);
  const lease = new Lease(server, token);
  await lease.take(signal);
  const roster = new RosterSync(bus, server, reporter, lease);
  const [inbox, outbox] = [new Inbox(bus, server, reporter, lease), new Outbox(bus, server, reporter, roster)];
  const finished = new AbortController();
  const working = AbortSignal.any([signal, finished.signal]);
  const watched = (task: Promise<void>): Promise<void> => task.catch((error) => void (working.aborted || fail(error)));

  await Promise.all([new Promise<void>((caughtUp) => watched(roster.keepMirroring(working, caughtUp))), inbox.open()]);
  await roster.share();
  reporter.linked(link.site, connection.getServer());
  const upkeep = [roster.keepSharing(working), inbox.keepChecking(working)].map(watched);
  // A failure must not stop the mail: this only frees space, and another site may be doing the same.
  const tidied = removeOrphans(server).catch(
    (error) => working.aborted || logFailure("relay", error, { bus: bus.root }),
  );
  if (once) {
    // In this order, since a group here passes on what it has just received.
    await inbox.receive(working, true);
    await outbox.forwardAll(working);
    roster.endUnlistedRuns(0);
  } else
    await Promise.all(
      [inbox.receive(working), inbox.keepAcknowledging(working), outbox.keepForwarding(working)].map(watched),
    );
  finished.abort();
  await Promise.all([...upkeep, once && tidied]);
  await inbox.acknowledgeRead();
  await lease.release();
}
