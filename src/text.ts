import leven from "leven";

// Terminal controls, line separators, and the bidirectional overrides that make text read as something else.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Programs colour their output even for a pipe, and the codes only hide the words. */
export function withoutColours(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: that is how a colour code starts
  return text.replace(/\u001b\[[\d;]*m/g, "");
}

/** Spells out control characters, so that someone's text stays text. Keeps line breaks and tabs. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** As `printable`, on one line. */
export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

export function firstLine(text: string): string {
  return oneLine(text.split(/\r?\n/, 1)[0] ?? "");
}

/** Cuts to `length` UTF-16 units without splitting a surrogate pair. */
export function cut(text: string, length: number): string {
  const last = text.charCodeAt(length - 1);
  return text.slice(0, last >= 0xd800 && last <= 0xdbff ? length - 1 : length);
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${cut(text, length - 1)}…`;
}

/** A value as an error message shows it. It cannot close its quotes. Backslashes stay single, as in a Windows path. */
export function quote(value: string): string {
  return `"${oneLine(shorten(value, 100)).replace(/(\\*)"/g, '$1$1\\"')}"`;
}

/** A peer's words within ours: on one line, and unable to close the quotes or the tags that a host puts around them. */
export function quotePeer(text: string, length: number): string {
  return JSON.stringify(shorten(printable(shorten(text, length)), length)).replaceAll("<", "\\u003c");
}

/** A name or path that a peer chose: as it is when it is one plain word, and otherwise as `quotePeer` gives it. */
export function peerWord(text: string): string {
  return /^[\p{L}\p{N}\p{M}_.,/*?@{}[\]-]{1,300}$/u.test(text) ? text : quotePeer(text, 300);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** ` Did you mean "x"?` for the nearest candidate, or nothing when none is near. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const wanted = typed.slice(0, 100).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const distance = leven(wanted, candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best === undefined ? "" : ` Did you mean ${quote(best)}?`;
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  Array: "a list",
  Object: "an object",
  string: "text",
  number: "a number",
  boolean: "true or false",
};

/** What a schema expected, such as `(string | Array)` or `<=9`, as part of a sentence. */
export function inWords(expected: string | null): string {
  return (expected ?? "")
    .replace(/^\((.*)\)$/, "$1")
    .split(" | ")
    .map((choice) => TYPE_WORDS[choice] ?? choice.replace(/^<=/, "at most ").replace(/^>=/, "at least "))
    .join(" or ");
}

/** `45 s`, `2 min`, `3 h`, `5 d`. */
export function span(ms: number): string {
  const seconds = Math.abs(ms) / 1000;
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  if (seconds < 3_570) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3_600)} h` : `${Math.round(seconds / 86_400)} d`;
}

export function inDollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}
