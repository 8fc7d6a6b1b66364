import { Lexer, type Token, Tokenizer, type Tokens, walkTokens } from "marked";

const STARRED = /^(\*{1,3})(?![\s*/.])(.*?[^\s*/\\])\1(?![*/\w]|\.\w)/s;

/** One star before punctuation is a wildcard, as in `SELECT *, count(*)`. */
const WILDCARD = /^\*[^*\p{L}\p{N}[]/u;
const SIGNED_LINES = /^(?:[-+].*(?:\n|$)){1,200}/;
const CRON_LINE = /^\*(?: [*\d][*\d,/-]*){4}.*/;

/** The lines of a diff or a crontab at the start of `source`, whose signs would be taken for bullets. */
function signedLines(source: string): string | undefined {
  const [lines = ""] = SIGNED_LINES.exec(source) ?? [];
  return /^\+/m.test(lines) ? lines : CRON_LINE.exec(source)?.[0];
}

/** Agents write paths, globs and names of code far more often than they use Markdown's rarer marks. Those stay as typed. */
class LiteralTokenizer extends Tokenizer {
  /** Only stars that stand clear of Latin words and paths. Chinese puts no space around them, and needs none. */
  override emStrong(source: string, masked: string): Tokens.Em | Tokens.Strong | undefined {
    const start = masked.length - source.length;
    if (source[0] !== "*" || /[*/\\\w]/.test(masked[start - 1] ?? "")) return undefined;
    if (WILDCARD.test(masked.slice(start, start + 3))) return undefined;
    // In `masked`, code and links hide their stars.
    const [found, stars = ""] = STARRED.exec(masked.slice(start)) ?? [];
    if (!found) return undefined;
    const [raw, mark] = [source.slice(0, found.length), Math.min(stars.length, 2)];
    const text = raw.slice(mark, -mark);
    return { type: mark === 2 ? "strong" : "em", raw, text, tokens: this.lexer.inlineTokens(text) };
  }

  override hr(source: string): Tokens.Hr | undefined {
    return CRON_LINE.test(source) ? undefined : super.hr(source);
  }

  override list(source: string): Tokens.List | undefined {
    return signedLines(source) ? undefined : super.list(source);
  }

  /** A block of HTML is shown as typed, so signed lines are given as one. */
  override html(source: string): Tokens.HTML | undefined {
    const raw = signedLines(source);
    return raw ? { type: "html", block: true, pre: false, raw, text: raw } : super.html(source);
  }

  /** Code that was pasted with no fence keeps its indents. */
  override paragraph(source: string): Tokens.Paragraph | undefined {
    const raw = this.rules.block.paragraph.exec(source)?.[0];
    if (!raw) return undefined;
    const text = raw.replace(/\n$/, "");
    return { type: "paragraph", raw, text, tokens: this.lexer.inline(text) };
  }

  /** A backslash at the end of a line continues a command or ends a path. */
  override br(source: string): Tokens.Br | undefined {
    const raw = /^ *\n(?!\s*$)/.exec(source)?.[0];
    return raw ? { type: "br", raw } : undefined;
  }

  /** One tilde is a home folder. */
  override del(...found: Parameters<Tokenizer["del"]>): Tokens.Del | undefined {
    return found[0].startsWith("~~") ? super.del(...found) : undefined;
  }

  /** An address ends at Chinese punctuation, and its host at the first letter that is not Latin. */
  override url(source: string): Tokens.Link | undefined {
    const [address = ""] =
      /^(?:\w+:\/\/)?[!-.0-~]*(?:\/[^\s\u2018-\u2026\u3000-\u303f\uff00-\uffef]*)?/.exec(source) ?? [];
    return super.url(address);
  }
}

const newLexer = (): Lexer => new Lexer({ gfm: true, breaks: true, tokenizer: new LiteralTokenizer() });

/** Parsing blocks takes time that grows with the square of their nesting. */
function isShallow(text: string): boolean {
  return !/^[ \t>*+\-\d.)]{100}/m.test(text.replace(/^[ \t*=|:-]+$/gm, ""));
}

/** Undefined where parsing could stall the page, since its time also grows with the square of unmatched marks. */
export function tokensOf(text: string): Token[] | undefined {
  if (text.length > 200_000 || !isShallow(text)) return undefined;
  const lexer = newLexer();
  const tokens = lexer.blockTokens(text, lexer.tokens);
  if (lexer.inlineQueue.some(({ src }) => src.length > 20_000 || src.split(/[*_~[<]/).length > 1_000)) return undefined;
  for (const { src, tokens } of lexer.inlineQueue) lexer.inlineTokens(src, tokens);
  return tokens;
}

/** All of the last code block that begins with `start`. */
export function wholeCode(text: string, start: string): string {
  let found: string | undefined;
  // The last line may have been cut inside the closing fence.
  const sure = start.slice(0, start.lastIndexOf("\n") + 1 || undefined);
  const lexer = newLexer();
  if (isShallow(text))
    void walkTokens(lexer.blockTokens(text, lexer.tokens), (token) => {
      if (token.type === "code" && token.text.startsWith(sure) && found !== start) found = token.text;
    });
  return found ?? text;
}
