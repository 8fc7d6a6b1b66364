import * as v from "valibot";
import { hasFolder } from "../disk/disk.ts";
import { linesBackward, linesForward } from "../disk/lines.ts";
import { append } from "../disk/publish.ts";
import { parseJson } from "../disk/text.ts";
import { Watcher } from "../disk/watch.ts";
import { bestEffort } from "../errors.ts";
import { listNames, pathOf } from "../system/files.ts";
import { type Bus, busPath } from "./layout.ts";

export interface LogEvent {
  at: string;
  op: string;
  [field: string]: unknown;
}

/** A place in the log, from which `followLog` continues. */
export interface LogPosition {
  file: string;
  offset: number;
}

const EventSchema = v.looseObject({ at: v.string(), op: v.string() });

function logPath(bus: Bus, at: string): string {
  return busPath(bus, "log", `${at.slice(0, 10).replaceAll("-", "")}.jsonl`);
}

/** The log is for looking back; nothing depends on it, so failing to write it fails no operation. */
export function logEvents(bus: Bus, events: readonly { op: string; [field: string]: unknown }[]): void {
  if (events.length === 0) return;
  const at = new Date().toISOString();
  const lines = events.map((event) => `${JSON.stringify({ at, ...event })}\n`).join("");
  bestEffort(() => append(bus.disk, logPath(bus, at), lines));
}

/** Oldest first. */
export function logFiles(bus: Bus): string[] {
  const folder = busPath(bus, "log");
  const names = hasFolder(bus.disk, folder) ? listNames(folder) : [];
  return names
    .filter((name) => /^\d{8}\.jsonl$/.test(name))
    .sort()
    .map((name) => pathOf(folder, name));
}

function parseEvent(line: string): LogEvent | undefined {
  // A write that was cut short has no line end, so the next event follows it on the same line.
  const event = v.safeParse(EventSchema, parseJson(line) ?? parseJson(line.slice(line.lastIndexOf('{"at":'))));
  if (!event.success) return undefined;
  // The original agent-bus wrote local time with no zone, as `20251018 09:14:48`.
  return { ...event.output, at: event.output.at.replace(/^(\d{4})(\d\d)(\d\d) /, "$1-$2-$3T") };
}

/** Every event from the newest back, reading only as far as asked. */
export function* eventsBackward(bus: Bus): Generator<{ event: LogEvent; end: LogPosition }> {
  for (const file of logFiles(bus).reverse()) {
    for (const { text, end } of linesBackward(file)) {
      const event = parseEvent(text);
      if (event) yield { event, end: { file, offset: end } };
    }
  }
}

/** The latest events, oldest first, and the place just after them. */
export function latestEvents(bus: Bus, limit: number): { events: LogEvent[]; end: LogPosition } {
  const events: LogEvent[] = [];
  let last: LogPosition | undefined;
  for (const { event, end } of eventsBackward(bus)) {
    last ??= end;
    if (events.length >= limit) break;
    events.push(event);
  }
  return { events: events.reverse(), end: last ?? { file: "", offset: 0 } };
}

/** Each call of the result gives the events after `start` that no earlier call gave. */
export function tailLog(bus: Bus, start: LogPosition): () => Generator<LogEvent> {
  // An older bus named its files by local date, so today's file may sort before the newest one.
  const today = logPath(bus, new Date().toISOString());
  const offsets = new Map([[start.file, start.offset]]);
  if (today < start.file) {
    const [lastLine] = linesBackward(today);
    offsets.set(today, lastLine?.end ?? 0);
  }
  return function* () {
    for (const file of logFiles(bus).filter((file) => file >= start.file || file >= today)) {
      for (const { text, end } of linesForward(file, offsets.get(file))) {
        offsets.set(file, end);
        const event = parseEvent(text);
        if (event) yield event;
      }
    }
  };
}

/** Each event after `start`, as it is written, until aborted. */
export async function* followLog(bus: Bus, start: LogPosition, signal?: AbortSignal): AsyncGenerator<LogEvent> {
  const newEvents = tailLog(bus, start);
  const watcher = new Watcher(() => [busPath(bus, "log")]);
  try {
    for (; !signal?.aborted; await watcher.sleep(undefined, signal)) yield* newEvents();
  } finally {
    watcher.close();
  }
}
