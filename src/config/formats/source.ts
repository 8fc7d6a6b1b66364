// Edits to a file's text that leave every other byte as it was. Removing what was appended gives the text back.

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Token extends Span {
  readonly kind: "comma" | "line-comment" | "block-comment" | "other";
}

/** Items between brackets, with commas between them. */
export interface Bracketed extends Span {
  readonly items: readonly Span[];
}

export class Source {
  readonly text: string;
  readonly newline: string;
  private readonly tokens: readonly Token[];

  /** `tokens` are in order, and include comments but no white space. */
  constructor(text: string, tokens: readonly Token[]) {
    this.text = text;
    this.tokens = tokens;
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
  }

  splice(from: number, to: number, inserted: string): string {
    return this.text.slice(0, from) + inserted + this.text.slice(to);
  }

  lineStart(offset: number): number {
    return this.text.slice(0, offset).lastIndexOf("\n") + 1;
  }

  /** Where the line break after `offset` begins. */
  lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? "";
  }

  /** `print` is given the indent of the item's own line, or undefined where the list is on one line. */
  appendItem(list: Bracketed, step: string, print: (indent: string | undefined) => string): string {
    const last = list.items.at(-1);
    const outer = this.indentAt(list.start);
    const closer = list.end - 1;
    const lastToken = this.tokenBefore(closer)?.end ?? closer;
    const closesOnOwnLine = this.text.slice(lastToken, closer).includes("\n");
    const indent = last && closesOnOwnLine ? this.indentAt(last.start) : outer + step;
    const line = this.newline + indent + print(indent);
    if (!last) return this.splice(lastToken, lastToken, closesOnOwnLine ? line : line + this.newline + outer);
    const entry = closesOnOwnLine ? line : ` ${print(undefined)}`;
    if (this.commaAfter(last)) return this.splice(lastToken, lastToken, `${entry},`);
    return this.splice(last.end, lastToken, `,${this.text.slice(last.end, lastToken)}${entry}`);
  }

  /** Moves the span's first comment in front of it, so that it outlives the span. Undefined when it has none. */
  rescueComment({ start, end }: Span): string | undefined {
    const comment = this.tokens.find(
      (token) => token.kind.endsWith("comment") && token.start >= start && token.end <= end,
    );
    if (!comment) return undefined;
    const moved = this.text.slice(comment.start, comment.end) + this.newline + this.indentAt(start);
    return this.splice(start, comment.end, moved + this.text.slice(start, comment.start));
  }

  /** One step of removing the item. */
  removeItem(list: Bracketed, index: number): string {
    const [item, previous] = [list.items[index] as Span, list.items[index - 1]];
    const ownComma = this.commaAfter(item);
    const rescued = this.rescueComment({ start: item.start, end: (ownComma ?? item).end });
    if (rescued) return rescued;
    const before = this.tokenBefore(item.start);
    const followsComment = before?.kind === "line-comment";
    const [from, to] = [before?.end ?? item.start, (ownComma ?? item).end];
    const rest = this.text.slice(to, list.end - 1);
    if (!followsComment && from === list.start + 1 && !rest.trim()) return this.splice(from, list.end - 1, "");
    // What follows on the same line must not slide into a comment.
    const gap = followsComment && !/^[ \t]*\r?\n/.test(rest) ? this.newline : "";
    const comma = !ownComma && previous && this.commaAfter(previous);
    return comma ? this.splice(comma.start, to, this.text.slice(comma.end, from) + gap) : this.splice(from, to, gap);
  }

  private tokenBefore(offset: number): Token | undefined {
    return this.tokens.findLast(({ end }) => end <= offset);
  }

  private commaAfter(item: Span): Token | undefined {
    const next = this.tokens.find(({ start, kind }) => start >= item.end && !kind.endsWith("comment"));
    return next?.kind === "comma" ? next : undefined;
  }
}

/** Applies `firstEdit` until it finds nothing left to change. */
export function editUntilDone(text: string, firstEdit: (text: string) => string | undefined): string {
  for (let current = text; ; ) {
    const edited = firstEdit(current);
    if (edited === undefined || edited === current) return current;
    current = edited;
  }
}
