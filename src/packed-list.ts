const BATCH = 100;

/** Loaded only for a long list. */
const zlib = (): typeof import("node:zlib") => process.getBuiltinModule("node:zlib");

/** A list of JSON values that is filled and then read in order. A long one is compressed, to a few bytes an item. */
export class PackedList<T> implements Iterable<T> {
  length = 0;
  private readonly packed: string[] = [];
  private readonly latest: T[] = [];

  constructor(items: Iterable<T> = []) {
    for (const item of items) this.push(item);
  }

  push(item: T): void {
    this.length++;
    if (this.latest.push(item) < BATCH) return;
    this.packed.push(
      zlib()
        .deflateRawSync(JSON.stringify(this.latest.splice(0)), { level: 1 })
        .toString("latin1"),
    );
  }

  *batches(): Generator<readonly T[]> {
    for (const text of this.packed) yield JSON.parse(zlib().inflateRawSync(Buffer.from(text, "latin1")).toString());
    if (this.latest.length > 0) yield this.latest;
  }

  *[Symbol.iterator](): Generator<T> {
    for (const batch of this.batches()) yield* batch;
  }
}
