import { BusError } from "../../errors.ts";
import { quote } from "../../text.ts";

export const ID_PATTERN = /^\d{8}T\d{6}Z-[0-9a-f]{8}$/;

/** The suffix is 10 bits of milliseconds, then a 22-bit counter that starts at random in its lower half. */
const COUNTER_RANGE = 2 ** 22;
let lastMs = 0;
let counter = 0;

/** Ids from one process always rise, even when the clock steps back. */
export function newId(now = Date.now()): string {
  if (now > lastMs || ++counter >= COUNTER_RANGE) {
    lastMs = Math.max(now, lastMs + 1);
    counter = Math.floor((Math.random() * COUNTER_RANGE) / 2);
  }
  return `${firstIdAt(lastMs)}Z-${((lastMs % 1000) * COUNTER_RANGE + counter).toString(16).padStart(8, "0")}`;
}

/** Sorts before every id made at or after that second, and after every earlier one. */
export function firstIdAt(time: number): string {
  return new Date(Math.max(0, time)).toISOString().slice(0, 19).replace(/[-:]/g, "");
}

/** When the id at the start of `name` was made, in epoch milliseconds. NaN when there is none. */
export function timeOfId(name: string): number {
  const second = Date.parse(name.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)-.*/, "$1-$2-$3:$4:$5"));
  return ID_PATTERN.test(name.slice(0, 25))
    ? second + Math.floor(Number.parseInt(name.slice(17, 25), 16) / COUNTER_RANGE)
    : Number.NaN;
}

/** The id in text that may carry a folder or `.json` around it, as when it is copied from a listing. */
export function findId(text: string): string | undefined {
  const found = /(?:^|[\\/])(\d{8}T\d{6}Z)-([0-9a-f]{8})(?:\.json)?$/i.exec(text.trim());
  return found ? `${found[1]?.toUpperCase()}-${found[2]?.toLowerCase()}` : undefined;
}

export function checkId(text: string): string {
  const id = findId(text);
  if (id) return id;
  throw new BusError(
    "invalid_id",
    `${quote(text)} is not a message id, which looks like 20261018T034512Z-a1b2c3d4. Open asks are listed by: agent-bus pending`,
  );
}
