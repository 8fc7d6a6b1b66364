import type { Permission } from "../../permission.ts";
import type { Reader } from "../mail/mailbox.ts";
import type { Draft } from "../mail/message.ts";
import type { ParticipantKind } from "./participants.ts";

/** Who a command acts as. A face works this out once, and passes it down. */
export interface Speaker extends Reader {
  readonly kind: ParticipantKind;
  /** The most that a run which it starts or wakes may do. Absent where its host does not tell. */
  readonly permission: Permission | undefined;
  /** How many wakes in a row led to it: 0 unless it is a woken run. */
  readonly hops: number;
  /** What gave the name: a flag, a variable, a seat or the path of a file. */
  readonly source: string;
  /** For a person: records that a message is really theirs. */
  readonly vouch?: Draft["vouch"];
}

/** A message carries its sender's limits, so that they hold at another site, and after the sender and its record have gone. */
export function draftFrom<T extends Partial<Draft>>({ hops, permission, vouch }: Speaker, draft: T): T {
  const limits = { ...(hops > 0 && { hops }), ...(permission === "read-only" && { permission }) };
  return { ...draft, vouch, ...(Object.keys(limits).length > 0 && { meta: { ...draft.meta, ...limits } }) };
}
