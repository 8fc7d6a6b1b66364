import * as v from "valibot";
import { DamagedFile, readText } from "../../disk/read.ts";
import { parseJson } from "../../disk/text.ts";
import { BusError, resultOrError } from "../../errors.ts";
import { lazySchema } from "../../lazy-schema.ts";
import { tooNew } from "../edited-file.ts";
import { isAddress } from "../participants/names.ts";
import { ID_PATTERN, newId } from "./ids.ts";

export const MAX_SUBJECT_LENGTH = 1_000;
export const MAX_BODY_BYTES = 10 * 1024 * 1024;

export type Kind = "announce" | "ask" | "answer" | "delivery";
export type Recipient = { direct: string } | { group: string };

export interface Artifact {
  /** Relative to the bus root when the file is under it. */
  path: string;
  sha256: string;
  bytes: number;
  /** Added on receipt. `unchecked`: it lies where this reader may not look. */
  status?: "ok" | "changed" | "missing" | "unchecked";
}

export interface Message {
  v: 1;
  id: string;
  kind: Kind;
  from: string;
  to: Recipient;
  subject: string;
  body: string;
  in_reply_to: string | null;
  artifact: Artifact | null;
  created_at: string;
  expires_at: string | null;
  meta?: Record<string, unknown>;
  /** Added on receipt, when an earlier reader died after claiming this message and may have seen it. */
  redelivered?: true;
}

/** What says which message it is and between whom, on disk and between sites. */
export function headEntries() {
  const address = v.pipe(v.string(), v.check(isAddress));
  return {
    id: v.pipe(v.string(), v.regex(ID_PATTERN)),
    kind: v.picklist(["announce", "ask", "answer", "delivery"]),
    from: address,
    to: v.union([v.object({ direct: address }), v.object({ group: address })]),
  };
}

const MessageSchema = lazySchema(() =>
  v.looseObject({
    v: v.literal(1),
    ...headEntries(),
    subject: v.string(),
    body: v.nullish(v.string(), ""),
    in_reply_to: v.optional(v.nullable(v.string()), null),
    artifact: v.optional(v.nullable(v.object({ path: v.string(), sha256: v.string(), bytes: v.number() })), null),
    created_at: v.string(),
    expires_at: v.optional(v.nullable(v.string()), null),
    meta: v.optional(v.record(v.string(), v.unknown())),
  }),
);

/** What a sender writes. */
export interface Draft {
  subject: string;
  body?: string | undefined;
  /** The id of the message that this continues. */
  replyTo?: string | undefined;
  meta?: Record<string, unknown> | undefined;
  /** Gets the finished message before anyone can read it. */
  vouch?: ((message: Message) => void) | undefined;
}

export interface Envelope {
  kind: Kind;
  from: string;
  to: Recipient;
  artifact?: Artifact | undefined;
  ttlMs?: number | undefined;
}

export function compose({ kind, from, to, artifact, ttlMs }: Envelope, draft: Draft): Message {
  const now = Date.now();
  const message: Message = {
    v: 1,
    id: newId(now),
    kind,
    from,
    to,
    subject: checkSubject(draft.subject),
    body: checkBody(draft.body ?? ""),
    in_reply_to: draft.replyTo ?? null,
    artifact: artifact ?? null,
    created_at: new Date(now).toISOString(),
    expires_at: ttlMs === undefined ? null : new Date(now + ttlMs).toISOString(),
    ...(draft.meta && { meta: draft.meta }),
  };
  draft.vouch?.(message);
  return message;
}

/** Counts characters, each of which may take two UTF-16 units. */
export function isLongerThanSubject(text: string): boolean {
  return text.length > MAX_SUBJECT_LENGTH && [...text.slice(0, 2 * MAX_SUBJECT_LENGTH + 2)].length > MAX_SUBJECT_LENGTH;
}

export function checkSubject(typed: string): string {
  const subject = typeof typed === "string" ? typed.trim() : "";
  if (!subject)
    throw new BusError("invalid_input", "The subject is blank. Say in a few words what the message is about.");
  if (isLongerThanSubject(subject))
    throw new BusError("too_large", "The subject is longer than 1,000 characters. Put the details in the body.");
  return subject;
}

export function checkBody(body: string): string {
  if (typeof body !== "string")
    throw new BusError("invalid_input", "The body must be text. Serialise other data first.");
  if (body.length * 3 > MAX_BODY_BYTES && Buffer.byteLength(body) > MAX_BODY_BYTES) throw textTooLarge();
  return body;
}

export function textTooLarge(): BusError {
  return new BusError(
    "too_large",
    "The text is larger than 10 MiB. Save it as a file and hand that over with: agent-bus deliver",
  );
}

/** Throws DamagedFile, or `unsupported_version` for a message that must be left alone. `source` names it in errors. */
export function parseMessage(text: string, source: string): Message {
  const value = parseJson(text);
  const parsed = v.safeParse(MessageSchema, value);
  if (parsed.success) return parsed.output as Message;
  const version = (value as { v?: unknown } | null | undefined)?.v;
  if (typeof version === "number" && version !== 1) throw tooNew(source, version);
  const field = value === undefined ? undefined : v.getDotPath(parsed.issues[0]);
  throw new DamagedFile(source, field ? `its "${field}" is missing or wrong` : "it is not a JSON message");
}

export function readMessage(path: string): Message | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseMessage(text, path);
}

/** For lookups, where a file that cannot be read is one that does not match. */
export function readGoodMessage(path: string): Message | undefined {
  const message = resultOrError(() => readMessage(path));
  return message instanceof Error ? undefined : message;
}

/** When an ask stops being answerable, in epoch milliseconds. */
export function expiryOf(message: Message): number {
  const expiry = message.kind === "ask" && message.expires_at ? Date.parse(message.expires_at) : Number.NaN;
  return Number.isNaN(expiry) ? Number.MAX_SAFE_INTEGER : Math.max(0, expiry);
}

export function isExpired(message: Message): boolean {
  return expiryOf(message) <= Date.now();
}

/** `api` or `#team`. */
export function addressOf(to: Recipient): string {
  return "group" in to ? `#${to.group}` : to.direct;
}
