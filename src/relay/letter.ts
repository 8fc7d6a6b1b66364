// A message on the wire. Its addresses are as the sending site spells them; nothing in it is trusted.

import * as v from "valibot";
import { tooNew } from "../bus/edited-file.ts";
import { BUS_FOLDER } from "../bus/layout.ts";
import { findId } from "../bus/mail/ids.ts";
import { headEntries, MAX_BODY_BYTES, MAX_SUBJECT_LENGTH, type Message } from "../bus/mail/message.ts";
import { fold, isName, sameName } from "../bus/participants/names.ts";
import { isRemote, nameOf, siteOf } from "../bus/sites/sites.ts";
import { parseJson } from "../disk/text.ts";
import { cut } from "../text.ts";
import type { SenderLimits } from "../wake/sender-limits.ts";

/** What can never be delivered, however often it is tried. */
export class BadLetter extends Error {}

const MAX_FILE_NAME_BYTES = 255;
const Time = v.pipe(v.string(), v.maxLength(64));
const TextSchema = v.object({
  subject: v.pipe(
    v.string(),
    v.maxLength(2 * MAX_SUBJECT_LENGTH),
    v.check((subject) => [...subject].length <= MAX_SUBJECT_LENGTH),
  ),
  body: v.pipe(v.string(), v.maxBytes(MAX_BODY_BYTES)),
});
/** The fields of `meta` that travel. Each can only prevent a wake, lower its permission or spare a reply. */
const Word = v.fallback(v.optional(v.pipe(v.string(), v.regex(/^[a-z_-]{1,32}$/))), undefined);
const MetaSchema = v.object({
  hops: v.fallback(v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))), undefined),
  permission: v.fallback(v.optional(v.picklist(["read-only"])), undefined),
  notice: Word,
  status: Word,
});
const LetterSchema = v.object({
  v: v.literal(1),
  /** The participant whose mailbox it is for; null for a post to a group that lives at the receiving site. */
  for: v.nullable(v.pipe(v.string(), v.check(isName))),
  /** Which of its parts are in the object store. */
  parts: v.array(v.picklist(["text", "file"])),
  message: v.object({
    ...headEntries(),
    ...TextSchema.entries,
    in_reply_to: v.nullable(v.string()),
    artifact: v.nullable(
      v.object({
        path: v.string(),
        sha256: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/i)),
        bytes: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
      }),
    ),
    created_at: Time,
    expires_at: v.nullable(Time),
    meta: v.optional(MetaSchema),
  }),
});

export type Letter = v.InferOutput<typeof LetterSchema>;
export type Part = Letter["parts"][number];

/** A checked letter, with its addresses spelled as this site spells them. */
export interface OpenedLetter {
  /** The site that sent it, by its subject, which the server's permissions can vouch for. */
  readonly origin: string;
  readonly reader: string | null;
  readonly parts: readonly Part[];
  readonly message: Message;
}

/** The letter for a message that waits in the outbox of the address `outbox`. */
export function letterOf(message: Message, outbox: string, origin: SenderLimits | undefined): Letter {
  const { id, kind, from, to, subject, body, in_reply_to, artifact, created_at, expires_at, meta } = message;
  const sharedMeta = v.parse(MetaSchema, {
    ...meta,
    hops: origin?.hops ?? meta?.hops,
    permission: origin?.permission ?? meta?.permission,
  });
  // Only the file's name travels, since its path would reveal this machine's folders.
  const file = artifact && { ...artifact, path: fileName(artifact.path) };
  return {
    v: 1,
    for: "group" in to && isRemote(to.group) ? null : nameOf(outbox),
    parts: [],
    message: {
      id,
      kind,
      from,
      to,
      subject,
      body,
      in_reply_to,
      artifact: file,
      created_at,
      expires_at,
      meta: sharedMeta,
    },
  };
}

/** Throws BadLetter, or `unsupported_version` for one that must wait for a newer relay. */
export function openLetter(text: string, origin: string | undefined, site: string): OpenedLetter {
  if (origin === undefined || origin === site) throw new BadLetter("it does not come from another site");
  const value = parseJson(text);
  const version = (value as { v?: unknown } | null | undefined)?.v;
  if (typeof version === "number" && version > 1) throw tooNew(`A message from ${origin}`, version);
  const letter = check(LetterSchema, value);
  const { id, kind, subject, body, in_reply_to, artifact, created_at, expires_at, meta = {} } = letter.message;
  const message: Message = {
    v: 1,
    id,
    kind,
    ...route(letter, origin, site),
    subject,
    body,
    in_reply_to: findId(in_reply_to ?? "") ?? null,
    artifact: artifact && { ...artifact, path: [BUS_FOLDER, "files", id, origin, fileName(artifact.path)].join("/") },
    created_at,
    expires_at,
    ...(Object.values(meta).some(Boolean) && { meta }),
  };
  return { origin, reader: letter.for, parts: [...new Set(letter.parts)], message };
}

export function openText(text: string): Pick<Message, "subject" | "body"> {
  return check(TextSchema, parseJson(text));
}

/** The sender always comes out with a site, so that it cannot pass for someone here. */
function route({ for: reader, message }: Letter, origin: string, site: string): Pick<Message, "from" | "to"> {
  const { from, to, kind } = message;
  const sender = `${nameOf(from)}@${fold(siteOf(from) ?? origin)}`;
  const target = "group" in to ? to.group : to.direct;
  if (!fitsOnDisk(sender)) throw new BadLetter("its sender's name is too long");
  if ("group" in to && (kind === "ask" || kind === "answer")) throw new BadLetter(`an ${kind} cannot go to a group`);
  // A group passes on what its members at other sites wrote. Otherwise a site speaks only for its own.
  if ("group" in to && reader !== null && !isRemote(target))
    return { from: sender, to: { group: `${target}@${origin}` } };
  if (isRemote(from)) throw new BadLetter("its sender does not live at the site that sent it");
  const isAddressedHere = sameName(siteOf(target) ?? "", site);
  if (isAddressedHere && "group" in to && reader === null) return { from: sender, to: { group: nameOf(target) } };
  if (isAddressedHere && "direct" in to && reader !== null && sameName(reader, nameOf(target)))
    return { from: sender, to: { direct: reader } };
  throw new BadLetter("it is not addressed to this site");
}

export function fitsOnDisk(address: string): boolean {
  return Buffer.byteLength(address) <= MAX_FILE_NAME_BYTES;
}

/** A name that any disk can store, that leads nowhere else, and that keeps its extension. */
function fileName(path: string): string {
  const last = (path.split(/[\\/]/).at(-1) ?? "").slice(-1_000).replace(/[^\p{L}\p{N}\p{M}._-]+/gu, "_");
  const name = last.length > 60 ? cut(last, 40) + [...last].slice(-20).join("") : last;
  const plain = name.replace(/\.{2,}/g, ".").replace(/\.$/, "");
  return isName(plain) ? plain : `file-${plain}`;
}

function check<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, value, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const field = v.getDotPath(parsed.issues[0]);
  throw new BadLetter(field ? `its "${field}" is missing or wrong` : "it is not a JSON message");
}
