import type { BusError } from "../../errors.ts";
import { didYouMean, quote } from "../../text.ts";
import { usage } from "./arguments.ts";
import { VERB_GROUPS, VERBS, wordsAfter } from "./verbs.ts";

/** What people guess, where the nearest spelling is another thing: `reply` is not `relay`. */
const MEANT: ReadonlyMap<string, string> = new Map([
  ["reply", "answer"],
  ["read", "recv"],
  ["inbox", "recv"],
  ["receive", "recv"],
  ["who", "list"],
  ["broadcast", "send"],
  ["lock", "hold"],
  ["unlock", "release"],
  ["run", "agents run"],
  ["panel", "ui"],
  ["install", "setup"],
]);

export function unknownVerb(verb: string): BusError {
  return usage(`Unknown command ${quote(verb)}.${cureFor(verb)}`);
}

function cureFor(verb: string): string {
  const meant = MEANT.get(verb);
  if (meant) return ` Did you mean ${quote(meant)}?`;
  const [family = "", word] = verb.split(" ");
  if (word === undefined || !Object.hasOwn(VERB_GROUPS, family))
    return didYouMean(verb, [...Object.keys(VERBS), ...Object.keys(VERB_GROUPS)]);
  // The family's word would make every candidate look near.
  const words = wordsAfter(family);
  return `${didYouMean(word, words).replace('"', `"${family} `)} After ${family} comes one of: ${words.join(", ")}.`;
}
