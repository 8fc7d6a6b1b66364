// What a bus knows of wakes. These are hints that keep sending cheap: only the user's own config grants a wake.

import { flush, hasFolder, isInTree, listFolder, removeFile } from "../../disk/disk.ts";
import { isLocked } from "../../disk/lock.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort } from "../../errors.ts";
import { exists, listNames } from "../../system/files.ts";
import { findGroupName, readGroup } from "../groups/groups.ts";
import { type Bus, busPath, participantPath, wakerPath } from "../layout.ts";
import { fold, isName, sameName } from "../participants/names.ts";
import { addressOf, type Message } from "./message.ts";

/**
 * `bound`: the user may have allowed a wake. `due`: mail has come for which no waker has looked.
 * `open`: a wake has begun, and its replies have not all been sent. `held`: mail waits for room in the budget.
 */
type Flag = "bound" | "due" | "open" | "held";

export function hasFlag(bus: Bus, flag: Flag, name: string): boolean {
  return exists(busPath(bus, "wake", flag, name));
}

export function setFlag(bus: Bus, flag: Flag, name: string): void {
  append(bus.disk, busPath(bus, "wake", flag, name), "");
  // An open wake marks its mail read, so after a power cut only these two flags lead to its unsent replies.
  if (flag === "open") flush(bus.disk, ...[busPath(bus, "wake", "open"), busPath(bus, "wake", "due")].filter(exists));
}

export function clearFlag(bus: Bus, flag: Flag, name: string): void {
  const path = busPath(bus, "wake", flag, name);
  if (isInTree(bus.disk, path)) removeFile(path);
}

export function flagged(bus: Bus, flag: Flag): string[] {
  const folder = busPath(bus, "wake", flag);
  return exists(folder) && hasFolder(bus.disk, folder) ? listNames(folder).filter(isName) : [];
}

export function isWaking(bus: Bus, name: string): boolean {
  return isLocked(bus.disk, wakerPath(bus, name));
}

/** As `isWaking`, and also true between the death of a waker and the start of the next. */
export function hasOpenWake(bus: Bus, name: string): boolean {
  return hasFlag(bus, "open", name) || isWaking(bus, name);
}

const repliedPath = (bus: Bus, name: string, ...address: string[]): string =>
  participantPath(bus, name, "replied", ...address.map(fold));

/** Notes that a woken run wrote to someone by itself, so that its final text is not sent there as well. */
export function recordOwnReply(bus: Bus, { kind, from, to, meta }: Message): void {
  if (kind === "ask" || meta?.run !== undefined || meta?.notice !== undefined) return;
  bestEffort(() => {
    if (hasFlag(bus, "open", from)) append(bus.disk, repliedPath(bus, from, addressOf(to)), "");
  });
}

export function hasRepliedTo(bus: Bus, name: string, address: string): boolean {
  return exists(repliedPath(bus, name, address));
}

export function forgetOwnReplies(bus: Bus, name: string): void {
  for (const address of listFolder(bus.disk, repliedPath(bus, name))) removeFile(repliedPath(bus, name, address));
}

/** Whether a message that reaches `name` calls for its attention. `wakesAll` is whether its sender may use `--wake`. */
export function callsFor(message: Message, name: string, wakesAll = true): boolean {
  const { from, to, meta, subject, body } = message;
  if (sameName(from, name) || meta?.wake === false) return false;
  if (meta?.notice !== undefined) return "direct" in to && meta.wake === true;
  return "direct" in to || (wakesAll && meta?.wake === true) || mentions(`${subject}\n${body}`, name);
}

function mentions(text: string, name: string): boolean {
  if (!/[@＠]/.test(text)) return false;
  const [folded, mention] = [fold(text), `@${fold(name)}`];
  for (let at = folded.indexOf(mention); at >= 0; at = folded.indexOf(mention, at + 1)) {
    const after = folded.slice(at + mention.length, at + mention.length + 2);
    // Only Latin letters continue a word, since Chinese and Japanese put no space around a name.
    if (!/\w/.test(folded[at - 1] ?? "") && !/^([\wà-ɏ@/]|[.-]\w)/.test(after)) return true;
  }
  return false;
}

/** The recipients that mail may wake, whether or not this message calls for it. */
export function boundRecipients(bus: Bus, { from, to }: Message): string[] {
  if ("direct" in to) return hasFlag(bus, "bound", to.direct) ? [to.direct] : [];
  const bound = flagged(bus, "bound").filter((name) => !sameName(name, from));
  const group = bound.length > 0 ? findGroupName(bus, to.group) : undefined;
  const members = (group && readGroup(bus, group)?.members) || [];
  return bound.filter((name) => members.some((member) => sameName(member, name)));
}

/** Leaves word for whichever process can start a run, which the sender may not be. */
export function flagRecipients(bus: Bus, message: Message): void {
  bestEffort(() => {
    for (const name of boundRecipients(bus, message)) if (callsFor(message, name)) setFlag(bus, "due", name);
  });
}
