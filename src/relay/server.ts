// What one bus keeps on a NATS server, and the names that it goes by there.

import {
  DiscardPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
  StorageType,
} from "@nats-io/jetstream";
import { type KV, Kvm } from "@nats-io/kv";
import { type ObjectStore, Objm } from "@nats-io/obj";
import type { NatsConnection } from "@nats-io/transport-node";
import { fold, isName } from "../bus/participants/names.ts";
import type { Link } from "../bus/sites/sites.ts";
import { BusError } from "../errors.ts";
import { oneLine } from "../text.ts";
import { deferred } from "./deferred.ts";

export const TIMEOUT_MS = 10_000;
/** Room for the headers, which count towards the server's payload limit. */
const HEADER_BYTES = 512;
const MAX_PAYLOAD_BYTES = 128 * 1024;
/** JetStream's refusals to create a stream that pass by themselves, while a cluster starts or another site creates it. */
const MAY_PASS = Object.values({
  incompleteResults: 10004,
  noSuitablePeers: 10005,
  clusterNotActive: 10006,
  temporarilyUnavailable: 10008,
  notLeader: 10009,
  creationFailed: 10049,
  nameInUse: 10058,
  streamNotFound: 10059,
  streamOffline: 10118,
});

export interface Server extends Link {
  readonly connection: NatsConnection;
  readonly client: JetStreamClient;
  readonly manager: JetStreamManager;
  /** A work queue: a message leaves it when its site acknowledges that it was read. */
  readonly stream: string;
  /** Each site's lease, participants and groups. */
  readonly roster: KV;
  /** Delivered files, and texts too long for one message. */
  readonly objects: ObjectStore;
  /** The most that we put in one message. */
  readonly payloadBytes: number;
}

/** A name as one word of a subject or key: `api.v2` is `api_2ev2`. */
export function toWord(name: string): string {
  return fold(name).replace(/[^a-z0-9-]/gu, (other) => Buffer.from(other).toString("hex").replace(/../g, "_$&"));
}

/** Undefined unless `word` is exactly what `toWord` makes of a name. */
export function fromWord(word: string): string | undefined {
  const name = word.replace(/(_[0-9a-f]{2})+/g, (hex) => Buffer.from(hex.replaceAll("_", ""), "hex").toString());
  return isName(name) && toWord(name) === word ? name : undefined;
}

export function subjectOf({ bus }: Link, ...words: string[]): string {
  return ["agent-bus", toWord(bus), ...words].join(".");
}

/** For `catch`: gives undefined in place of the one JetStream error that is expected. */
export function ignoreApiError(code: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof JetStreamApiError) || error.code !== code) throw error;
  };
}

/**
 * Starts a reader of a bucket again each second, until one has started. A cluster may put a reader on a server
 * that it has just lost, and then never answers. `discard` gets those that start too late.
 */
export async function startReader<T>(start: () => Promise<T>, discard: (late: T) => unknown): Promise<T> {
  const first = deferred<T>();
  let isOver = false;
  const attempt = (): void =>
    void start()
      .then((reader) => {
        if (isOver) return discard(reader);
        isOver = true;
        return first.resolve(reader);
      })
      .catch(first.reject);
  const timer = setInterval(attempt, 1_000).unref();
  attempt();
  try {
    return await first.promise;
  } finally {
    isOver = true;
    clearInterval(timer);
  }
}

/** Opens the bus's stream and buckets, making any that is missing. */
export async function openServer(connection: NatsConnection, link: Link, replicas: number): Promise<Server> {
  if (!connection.info?.jetstream)
    throw new BusError(
      "relay_refused",
      `The server at ${connection.getServer()} runs without JetStream. Start it with: nats-server -js`,
    );
  const manager = await jetstreamManager(connection, { timeout: TIMEOUT_MS });
  const client = manager.jetstream();
  const name = `agent-bus-${toWord(link.bus)}`;
  const storage = StorageType.File;
  const openStream = async (): Promise<unknown> =>
    (await manager.streams.info(name).catch(ignoreApiError(JetStreamApiCodes.StreamNotFound))) ??
    manager.streams.add({
      name,
      subjects: [subjectOf(link, "mail", "*", "*")],
      retention: RetentionPolicy.Workqueue,
      // A full stream must refuse new mail, which then waits on its sender's disk, and not drop unread mail.
      discard: DiscardPolicy.New,
      storage,
      num_replicas: replicas,
    });
  const [roster, objects] = await Promise.all([
    new Kvm(client).create(name, { history: 1, storage, replicas, allow_direct: false }),
    new Objm(client).create(name, { storage, replicas }),
    openStream(),
  ]).catch((error: unknown) => {
    if (!(error instanceof JetStreamApiError) || MAY_PASS.includes(error.code)) throw error;
    throw new BusError(
      "relay_refused",
      `The server at ${connection.getServer()} refuses to create the streams of this bus: ${oneLine(error.message)}. Check --replicas and the account's JetStream limits, or create the streams as docs/relay.md shows.`,
    );
  });
  const payloadBytes = Math.min((connection.info?.max_payload ?? Infinity) - HEADER_BYTES, MAX_PAYLOAD_BYTES);
  return { ...link, connection, client, manager, stream: name, roster, objects, payloadBytes };
}
