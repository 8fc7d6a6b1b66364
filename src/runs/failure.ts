// Sorts what an agent CLI says about a failure into causes that a program can act on.

/** docs/agents.md ("Results") says what each means. */
export type FailureCause =
  "usage_limit" | "login" | "cannot_resume" | "too_long" | "cannot_start" | "crash" | "killed" | "max_tokens" | "other";

/** In order: a message about a limit may also mention an API key, and one about length may mention a limit. */
const WORDINGS: readonly (readonly [FailureCause, RegExp])[] = [
  [
    "too_long",
    /(prompt|input|conversation) (is )?too long|context.(window|length|overflow)|ContextOverflow|input token count.{0,40}exceeds/i,
  ],
  [
    "usage_limit",
    /\b429\b|(usage|rate|session|weekly|spend).?limit|hit your .{0,20}limit|too many requests|(?<!disk )quota|RESOURCE_EXHAUSTED|exhausted your capacity|credit balance|insufficient.balance/i,
  ],
  ["login", /\b401\b|unauthori[sz]ed|authenticat|not logged in|\/login|api.?key|credential/i],
];

/** `said` is the CLI's own text. Undefined when it names no cause that we know. */
export function causeIn(said: string): FailureCause | undefined {
  return WORDINGS.find(([, wording]) => wording.test(said))?.[0];
}

const UNIT_MS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1_000 };
const DAY_MS = 86_400_000;

/** When a usage limit ends, as an ISO time, if the CLI's text says so. */
export function resetTimeIn(said: string, now = new Date()): string | undefined {
  const time = unixTimeIn(said) ?? delayIn(said, now) ?? clockTimeIn(said, now);
  return time !== undefined && Math.abs(time - now.getTime()) < 400 * DAY_MS ? new Date(time).toISOString() : undefined;
}

/** "usage limit reached|1767225600" */
function unixTimeIn(said: string): number | undefined {
  const seconds = /(?:\||resets_?at\W{1,3})(\d{10})\b/i.exec(said)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1_000;
}

/** "try again in 2 days 3 hours", "will reset after 1h5m20s" */
function delayIn(said: string, now: Date): number | undefined {
  const delay = /(?:try again|retry|resets?) (?:in|after) ((?:\d[\d.]{0,15} ?[dhms][a-z]{0,6}[, ]{0,2}){1,4})/i.exec(
    said,
  );
  if (!delay?.[1]) return undefined;
  const parts = [...delay[1].toLowerCase().matchAll(/([\d.]+) ?(ms|[dhms])/g)];
  return parts.reduce((time, [, count, unit = ""]) => time + Number(count) * (UNIT_MS[unit] ?? 1), now.getTime());
}

/** "try again at Jan 5th, 2027 3:42 PM", "resets 3pm". The CLI runs beside us, so its clock is ours. */
function clockTimeIn(said: string, now: Date): number | undefined {
  const found =
    /(?:try again|resets?) (?:at )?(?:([a-z]{3}) (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}) |at )?)?(\d\d?)(?::(\d\d))? ?([ap])m/i.exec(
      said,
    );
  if (!found) return undefined;
  const [, month, day, year, hour, minute = 0, half = ""] = found;
  const time = month ? new Date(`${month} ${day} ${year ?? now.getFullYear()}`) : new Date(now);
  time.setHours((Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0), Number(minute), 0, 0);
  if (time < now && !month) time.setDate(time.getDate() + 1);
  if (time.getTime() < now.getTime() - DAY_MS && !year) time.setFullYear(time.getFullYear() + 1);
  return time.getTime();
}
