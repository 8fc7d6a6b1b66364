import { signal } from "@preact/signals";
import type { Failure } from "../api.ts";
import { openThread } from "../place.ts";
import { recall, remember } from "../remembered.ts";

// A text stays in its remembered draft until the server has taken it, so neither a failure nor a reload loses it.

interface Sending {
  readonly box: string;
  readonly text: string;
}

/** The sends that the server has not answered, oldest first. */
export const sending = signal<readonly Sending[]>([]);
/** By box: why its last send failed, and the address and the open thread of the view that has the box. */
export const failures = signal<ReadonlyMap<string, { failure: Failure; view: string; thread: string | undefined }>>(
  new Map(),
);

let queue: Promise<unknown> = Promise.resolve();

const keyOf = (box: string): string => `draft ${box}`;

/** The part of the remembered draft that is on its way. */
function unanswered(box: string): string {
  return sending.value.flatMap((each) => (each.box === box ? `${each.text}\n` : [])).join("");
}

/** What is in the box. */
export function draftOf(box: string): string {
  const [whole, onItsWay] = [recall(keyOf(box)), unanswered(box)];
  // Another tab may have replaced the draft meanwhile.
  return whole.startsWith(onItsWay) ? whole.slice(onItsWay.length) : whole;
}

export function setDraft(box: string, text: string): void {
  remember(keyOf(box), unanswered(box) + text);
}

export function clearFailure(box: string): void {
  failures.value = new Map([...failures.value].filter(([each]) => each !== box));
}

/** Empties the box at once, so that typing can go on, and puts the text back if the send fails. */
export function sendDraft(box: string, send: (text: string) => Promise<unknown>): void {
  const [item, view] = [{ box, text: draftOf(box) }, location.hash];
  const thread = openThread.value === box ? box : undefined;
  clearFailure(box);
  sending.value = [...sending.value, item];
  setDraft(box, "");
  const finish = (failure?: Failure): void => {
    const typedSince = draftOf(box);
    sending.value = sending.value.filter((each) => each !== item);
    setDraft(box, [failure && item.text, typedSince].filter(Boolean).join("\n"));
    if (failure) failures.value = new Map(failures.value).set(box, { failure, view, thread });
  };
  queue = queue.then(() => send(item.text)).then(() => finish(), finish);
}
