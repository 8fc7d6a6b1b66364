import { signal } from "@preact/signals";
import type { Failure } from "./api.ts";
import { CHAT } from "./chinese/chat.ts";
import { TEAM } from "./chinese/team.ts";
import { language } from "./preferences.ts";

/** Every phrase of the page, by its English. The type checker refuses a phrase that is not here. */
const CHINESE = { ...CHAT, ...TEAM };

export type Phrase = keyof typeof CHINESE;

/** An English phrase in the reader's language, with each `{}` filled in. */
export function t(phrase: Phrase, ...values: readonly (string | number)[]): string {
  let next = 0;
  return (language.value === "zh" ? CHINESE[phrase] : phrase).replaceAll("{}", () => String(values[next++]));
}

export function describeFailure({ code, message }: Failure): string {
  return code === "lost" ? t("The panel has stopped. Start it again with: agent-bus ui") : message;
}

const tick = signal(0);
setInterval(() => tick.value++, 5_000);

/** The time. A component that calls this is drawn again as time passes. */
function now(): number {
  void tick.value;
  return Date.now();
}

const formats = new Map<string, Intl.DateTimeFormat>();

export function formatTime(time: string | number, options: Intl.DateTimeFormatOptions): string {
  const key = language.value + JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.DateTimeFormat(language.value, options);
  formats.set(key, format);
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : format.format(date);
}

/** Without Intl, whose first use would delay the first conversation shown. */
export function clock(time: string | number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime())
    ? ""
    : [date.getHours(), date.getMinutes()].map((part) => String(part).padStart(2, "0")).join(":");
}

export function day(time: string | number): string {
  const date = new Date(time).toDateString();
  if (date === new Date(now()).toDateString()) return t("Today");
  if (date === new Date(Date.now() - 86_400_000).toDateString()) return t("Yesterday");
  return formatTime(time, { dateStyle: "medium" });
}

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** "5 minutes ago", "in 2 hours". */
export function age(time: string | number): string {
  const ms = new Date(time).getTime() - now();
  if (Number.isNaN(ms)) return "";
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? [];
  if (!unit) return t(ms > 1_000 ? "in a moment" : "just now");
  return new Intl.RelativeTimeFormat(language.value).format(Math.round(ms / size), unit);
}

export function listOf(names: readonly string[]): string {
  return names.join(language.value === "zh" ? "、" : ", ");
}

/** "1.2K", or in Chinese "1.2万". */
export function compact(count: number): string {
  return count.toLocaleString(language.value, { notation: "compact", maximumFractionDigits: 1 });
}

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["second", 1_000];
  return Math.round(ms / size).toLocaleString(language.value, { style: "unit", unit });
}

/** The server stops counting a backlog soon after this. */
export function brief(count: number): string {
  return count > 99 ? "99+" : String(count);
}
