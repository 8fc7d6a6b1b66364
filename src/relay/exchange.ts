import { setTimeout as pause } from "node:timers/promises";
import { errors, type NatsConnection } from "@nats-io/transport-node";
import type { Bus } from "../bus/layout.ts";
import type { Link } from "../bus/sites/sites.ts";
import { deferred } from "./deferred.ts";
import { Inbox } from "./inbox.ts";
import type { Journal } from "./journal.ts";
import { Lease } from "./lease.ts";
import { removeOrphans } from "./orphans.ts";
import { Outbox } from "./outbox.ts";
import { Roster } from "./roster-sync.ts";
import { openServer } from "./server.ts";

/** How long a relay that was told to stop may take to report what was read, and give up its site. */
const GOODBYE_MS = 3_000;

interface Plan {
  readonly bus: Bus;
  readonly link: Link;
  readonly journal: Journal;
  readonly replicas: number;
  /** Stands for this process. */
  readonly token: string;
  readonly once: boolean;
}

/** Works one connection until `stop` or, with `once`, until nothing waits. Throws at the first failure of any part. */
export async function runSession(connection: NatsConnection, plan: Plan, stop: AbortSignal): Promise<void> {
  const ending = new AbortController();
  const failure = deferred<never>();
  const onStop = (): void =>
    void pause(GOODBYE_MS, undefined, { signal: ending.signal }).then(failure.reject, () => {});
  if (stop.aborted) onStop();
  stop.addEventListener("abort", onStop);
  void connection.closed().then((error) => failure.reject(error ?? new Error("the connection closed")));
  void watchForDenials(connection).catch(failure.reject);
  try {
    const signal = AbortSignal.any([stop, ending.signal]);
    await Promise.race([exchange(connection, plan, signal, failure.reject), failure.promise]);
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
  { bus, link, journal, replicas, token, once }: Plan,
  signal: AbortSignal,
  fail: (error: unknown) => void,
): Promise<void> {
  const server = await openServer(connection, link, replicas);
  const lease = new Lease(server, token);
  await lease.claim(signal);
  const roster = new Roster(bus, server, journal, lease);
  const [inbox, outbox] = [new Inbox(bus, server, journal, lease), new Outbox(bus, server, journal)];
  const finished = new AbortController();
  const working = AbortSignal.any([signal, finished.signal]);
  const watched = (task: Promise<void>): Promise<void> => task.catch((error) => void (working.aborted || fail(error)));

  await Promise.all([new Promise<void>((caughtUp) => watched(roster.keepMirroring(working, caughtUp))), inbox.open()]);
  await roster.share();
  journal.linked(link.site, connection.getServer());
  const upkeep = [roster.keepSharing(working), inbox.keepChecking(working)].map(watched);
  // Only tidying, which another site may be doing at the same time.
  const tidied = removeOrphans(server).catch(() => {});
  if (once) {
    // In this order, since a group here passes on what it has just received.
    await inbox.receive(working, true);
    await outbox.forwardAll(working);
  } else
    await Promise.all(
      [inbox.receive(working), inbox.keepSettling(working), outbox.keepForwarding(working)].map(watched),
    );
  finished.abort();
  await Promise.all([...upkeep, once && tidied]);
  await inbox.settle();
  await lease.release();
}
