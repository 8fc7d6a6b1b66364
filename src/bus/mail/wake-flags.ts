// What a bus knows of wakes. These are hints that keep sending cheap: only the user's own config grants a wake.

import { hasFolder, isInTree, removeFile } from "../../disk/disk.ts";
import { isLocked } from "../../disk/lock.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort } from "../../errors.ts";
import { exists, listNames } from "../../system/files.ts";
import { findGroupName, readGroup } from "../groups/groups.ts";
import { type Bus, busPath, wakerPath } from "../layout.ts";
import { fold, isName, sameName } from "../participants/names.ts";
import type { Message } from "./message.ts";

/** `bound`: the user may have allowed a wake. `due`: mail has come for which no waker has looked. */
type Flag = "bound" | "due";

export function hasFlag(bus: Bus, flag: Flag, name: string): boolean {
  return exists(busPath(bus, "wake", flag, name));
}

export function setFlag(bus: Bus, flag: Flag, name: string): void {
  append(bus.disk, busPath(bus, "wake", flag, name), "");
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

/** Whether a message that reaches `name` calls for its attention. `wakesAll` is whether its sender may use `--wake`. */
export function callsFor(message: Message, name: string, wakesAll = true): boolean {
  const { from, to, meta, subject, body } = message;
  if (meta?.notice !== undefined || sameName(from, name)) return false;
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

/** The recipients that a message may wake. */
export function boundRecipients(bus: Bus, message: Message): string[] {
  const { to } = message;
  if ("direct" in to) return hasFlag(bus, "bound", to.direct) && callsFor(message, to.direct) ? [to.direct] : [];
  const called = flagged(bus, "bound").filter((name) => callsFor(message, name));
  const group = called.length > 0 ? findGroupName(bus, to.group) : undefined;
  const members = (group && readGroup(bus, group)?.members) || [];
  return called.filter((name) => members.some((member) => sameName(member, name)));
}

/** Leaves word for whichever process can start a run, which the sender may not be. */
export function flagRecipients(bus: Bus, message: Message): void {
  bestEffort(() => {
    for (const name of boundRecipients(bus, message)) setFlag(bus, "due", name);
  });
}
