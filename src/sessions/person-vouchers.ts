// Anyone who can write the bus can claim any sender. A message is the person's only with a voucher in the private store.

import type { Bus } from "../bus/layout.ts";
import { requireMessage } from "../bus/mail/history.ts";
import { timeOfId } from "../bus/mail/ids.ts";
import { addressOf, type Message } from "../bus/mail/message.ts";
import { sameName } from "../bus/participants/names.ts";
import { isPerson } from "../bus/participants/person.ts";
import type { Sweep } from "../bus/upkeep/sweep.ts";
import { logFailure } from "../config/failure-log.ts";
import { openPrivateFolder, privatePath } from "../config/private-store.ts";
import { removeFile } from "../disk/disk.ts";
import { append } from "../disk/publish.ts";
import { BusError, resultOrError } from "../errors.ts";
import { sha256 } from "../hash.ts";
import { exists, listNames } from "../system/files.ts";

const FOLDER = "from-person";

const folderOf = (bus: Bus): string => sha256(JSON.stringify(bus.root), 16);

/** An empty file, named after the message's id and the hash of its content. */
function voucherPath(bus: Bus, { id, kind, from, to, subject, body, in_reply_to, artifact }: Message): string {
  const content = [kind, from, addressOf(to), subject, body, in_reply_to, artifact?.path, artifact?.sha256];
  return privatePath(FOLDER, folderOf(bus), `${id}.${sha256(JSON.stringify(content))}`);
}

/** Without its voucher the message still goes out, as a peer's words. */
export function vouchForPerson(bus: Bus, message: Message): void {
  try {
    append({ ...openPrivateFolder(FOLDER), durable: false }, voucherPath(bus, message), "");
  } catch (error) {
    logFailure("vouching for the person's mail", error, { bus: bus.root, who: message.from });
  }
}

/** Whether the person wrote exactly this, to `reader` or to a group. */
export function isFromPerson(bus: Bus, message: Message, reader: string): boolean {
  if ("direct" in message.to && !sameName(message.to.direct, reader)) return false;
  return isPerson(bus, message.from) && exists(voucherPath(bus, message));
}

/** Removes the vouchers of old messages that gc has removed. */
export function cleanVouchers({ bus, before, dryRun }: Sweep): number {
  const files = exists(privatePath(FOLDER)) ? listNames(privatePath(FOLDER, folderOf(bus))) : [];
  const spent = files.filter(
    (file) =>
      timeOfId(file) < before && resultOrError(() => requireMessage(bus, file.split(".")[0] ?? "")) instanceof BusError,
  );
  if (!dryRun) for (const file of spent) removeFile(privatePath(FOLDER, folderOf(bus), file));
  return spent.length;
}
