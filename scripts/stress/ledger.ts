const PRINTED = /"from":"(\w+)","to":\{[^}]*\},"subject":"(\d+)",[^{}]*?(,"redelivered":true)?\}/g;

/** What was acknowledged to senders, against what readers wrote out. */
export class Ledger {
  sent = 0;
  repeatedWithMark = 0;
  repeatedWithoutMark = 0;
  outOfOrder = 0;
  /** Each of these is keyed `READER SENDER NUMBER`. */
  private readonly due = new Set<string>();
  private readonly received = new Set<string>();
  private readonly seen = new Set<string>();
  private readonly seenUnmarked = new Set<string>();
  private readonly latest = new Map<string, number>();

  get deliveries(): number {
    return this.due.size;
  }

  /** Also counts messages whose sender was killed before it could acknowledge them. */
  get distinct(): number {
    return this.received.size;
  }

  get lost(): number {
    return [...this.due].filter((key) => !this.received.has(key)).length;
  }

  acknowledge(from: string, number: number, readers: readonly string[]): void {
    this.sent++;
    for (const reader of readers) this.due.add(`${reader} ${from} ${number}`);
  }

  /** `output` is all that one process printed. A document that was cut short counts as seen, and not as received. */
  read(reader: string, output: string, isOnlyReader: boolean): void {
    const end = output.lastIndexOf("\n");
    for (const { 1: from, 2: number, 3: mark, index } of output.matchAll(PRINTED)) {
      const [stream, key] = [`${reader} ${from}`, `${reader} ${from} ${number}`];
      if (index < end) this.received.add(key);
      if (!mark && this.seenUnmarked.has(key)) this.repeatedWithoutMark++;
      else if (this.seen.has(key)) this.repeatedWithMark++;
      else if (isOnlyReader && Number(number) < (this.latest.get(stream) ?? 0)) this.outOfOrder++;
      else this.latest.set(stream, Number(number));
      this.seen.add(key);
      if (!mark) this.seenUnmarked.add(key);
    }
  }
}
