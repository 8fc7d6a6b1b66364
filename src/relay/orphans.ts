import type { ObjectInfo } from "@nats-io/obj";
import type { Server } from "./server.ts";

/** Far longer than any upload pauses, or any relay takes to try one again. */
const ABANDONED_MS = 24 * 3_600_000;

/** Removes the blocks of uploads that were cut off, and the old notes of deleted objects. Ages are by the server's clock. */
export async function removeOrphans(
  { manager: { streams }, stream }: Server,
  abandonedMs = ABANDONED_MS,
): Promise<void> {
  const [store, prefix] = [`OBJ_${stream}`, `$O.${stream}`];
  const { state } = await streams.info(store);
  const before = Date.parse(state.last_ts) - abandonedMs;
  if (state.messages === 0 || Date.parse(state.first_ts) > before) return;
  // Read one by one: were a listing cut short, a file that is still wanted would look like an orphan.
  const latest = async function* (kind: "C" | "M") {
    const { subjects = {} } = (await streams.info(store, { subjects_filter: `${prefix}.${kind}.*` })).state;
    for (const last_by_subj of Object.keys(subjects)) {
      const entry = await streams.getMessage(store, { last_by_subj });
      if (entry) yield entry;
    }
  };
  const orphans = new Set<string>();
  for await (const { subject, time } of latest("C")) if (time.getTime() <= before) orphans.add(subject);
  for await (const entry of latest("M")) {
    const { nuid, deleted } = entry.json<ObjectInfo>();
    if (!deleted) orphans.delete(`${prefix}.C.${nuid}`);
    else if (entry.time.getTime() <= before) await streams.deleteMessage(store, entry.seq, false);
  }
  for (const filter of orphans) await streams.purge(store, { filter });
}
