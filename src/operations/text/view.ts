import { addressOf, type Kind, type Message } from "../../bus/mail/message.ts";
import { oneLine, printable, shorten, span } from "../../text.ts";

type Paint = (text: string) => string;

/** How to dress text for a person. Every paint is plain off a terminal. Users' text needs `oneLine` or `printable` first. */
export type View = Readonly<Record<"bold" | "dim" | "good" | "warn" | "bad" | "name", Paint>> & {
  /** How wide the terminal is; endless off one. */
  columns(): number;
  /** How many lines one screen has. */
  rows(): number;
};

export function createView(
  colour: boolean,
  columns = (): number => Number.POSITIVE_INFINITY,
  rows = (): number => 24,
): View {
  const paint =
    (code: number): Paint =>
    (text) =>
      colour && text ? `\u001b[${code}m${text}\u001b[0m` : text;
  return {
    bold: paint(1),
    dim: paint(2),
    bad: paint(31),
    good: paint(32),
    warn: paint(33),
    name: paint(36),
    columns,
    rows,
  };
}

/** `just now`, `2 min ago`, `in 3 h`. */
export function age(time: string | null): string {
  const past = Date.now() - Date.parse(time ?? "");
  if (Number.isNaN(past)) return "";
  if (past >= 0 && past < 5_000) return "just now";
  return past < 0 ? `in ${span(past)}` : `${span(past)} ago`;
}

/** The command to run next. */
export function next(view: View, label: string, command: string): string {
  return `${view.dim(`${label}:`)} agent-bus ${command}`;
}

/** Marks every line of someone's text, so that none can pass for a line of ours. */
export function quoted(view: View, text: string): string {
  const bar = view.dim("  │");
  return `${bar} ${printable(text).trimEnd().replaceAll("\n", `\n${bar} `)}`;
}

const KIND_LABELS: Record<Kind, string> = { announce: "note", ask: "ask", answer: "answer", delivery: "file" };

function heading(message: Message, view: View, subject: string): string {
  const label = `[${KIND_LABELS[message.kind]}]`;
  const route = `${view.name(message.from)} → ${addressOf(message.to)}`;
  return `${route} ${message.kind === "ask" ? view.warn(label) : view.dim(label)} ${view.bold(oneLine(subject))}`;
}

export function renderMessage(message: Message, view: View): string {
  const { id, body, artifact, in_reply_to } = message;
  const facts = [id, age(message.created_at), in_reply_to && `re ${oneLine(in_reply_to)}`];
  const lines = [heading(message, view, message.subject)];
  if (body.trim()) lines.push(quoted(view, body));
  if (artifact) {
    const status = artifact.status === "ok" ? view.good("sha256 ok") : view.bad(artifact.status ?? "");
    lines.push(`  ${oneLine(artifact.path)} · ${artifact.bytes} bytes${status && ` · ${status}`}`);
  }
  if (message.redelivered) lines.push(view.warn("  Redelivered: an earlier reader stopped while it was reading this."));
  return [...lines, view.dim(`  ${facts.filter(Boolean).join(" · ")}`)].join("\n");
}

/** Two lines, with no body. */
export function renderBrief(message: Message, view: View, note = age(message.created_at)): string {
  return `${heading(message, view, shorten(message.subject, 100))}\n${view.dim(`  ${message.id} · ${note}`)}`;
}
