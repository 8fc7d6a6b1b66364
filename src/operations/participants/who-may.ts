// These rules stop mistakes. The real boundary is the host's sandbox, which cannot write the private store.

import { BusError } from "../../errors.ts";
import type { CallerKind } from "../../sessions/speaker.ts";

const PERSON: readonly CallerKind[] = ["person"];
const PERSON_OR_SESSION: readonly CallerKind[] = ["person", "session"];

/** Each act that not every caller may do: who may, and its words in a refusal. */
const ACTS = {
  "speak-as-person": [PERSON, "take a person's name or speak as one"],
  approve: [PERSON, "approve a command"],
  "change-settings": [PERSON, "change the settings"],
  resume: [PERSON, "end a pause"],
  "grant-wake": [PERSON_OR_SESSION, "grant a wake"],
  share: [PERSON_OR_SESSION, "open a bus to other users"],
  ui: [PERSON_OR_SESSION, "start the panel"],
  setup: [PERSON_OR_SESSION, "run setup"],
  allow: [PERSON_OR_SESSION, "give --allow"],
  check: [PERSON_OR_SESSION, "give --check"],
  prepare: [PERSON_OR_SESSION, "give --prepare"],
} as const;

const CALLERS: Readonly<Record<CallerKind, string>> = {
  person: "The person",
  session: "An agent's session",
  run: "A delegated run",
  tool: "An agent's tool",
};

type Act = keyof typeof ACTS;

/** An operation's context is one. */
interface HasCaller {
  caller(): CallerKind;
}

export function callerMay(context: HasCaller, act: Act): boolean {
  return ACTS[act][0].includes(context.caller());
}

export function requireCallerMay(context: HasCaller, act: Act): void {
  if (callerMay(context, act)) return;
  throw new BusError(
    "not_allowed",
    `${CALLERS[context.caller()]} may not ${ACTS[act][1]}. Only the person may, in a terminal of their own.`,
  );
}
