import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { printable } from "../../../../text.ts";
import { useOverview } from "../overview.ts";
import { t } from "../words.ts";
import { CopyButton } from "./copy.tsx";
import { tokensOf, wholeCode } from "./markdown-tokens.ts";

// Tokens become elements one by one, and never pass through HTML, so no text can turn into markup.

type LoadWhole = (() => Promise<string>) | undefined;
const WholeText = createContext<LoadWhole>(undefined);

/** `whole` is what Copy gives, where `text` is only its start. */
export function Code({
  text,
  language,
  whole = text,
}: {
  text: string;
  language?: string | undefined;
  whole?: string;
}): VNode {
  const loadWhole = useContext(WholeText);
  const all = async (): Promise<string> => (loadWhole ? wholeCode(printable(await loadWhole()), text) : whole);
  const tone = (line: string): string => (line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "");
  return (
    <div class="code">
      <pre>
        {language === "diff"
          ? text
              .trimEnd()
              .split("\n")
              .map((line) => <span class={tone(line)}>{`${line}\n`}</span>)
          : text}
      </pre>
      <CopyButton label={t("Copy")} text={all} />
    </div>
  );
}

/** Only Latin letters continue a name, since Chinese and Japanese put no space after one. */
function Mention({ text }: { text: string }): ComponentChildren {
  const { members, me } = useOverview();
  const fits = (name: string): boolean =>
    text.toLowerCase().startsWith(`@${name.toLowerCase()}`) && !/^[\w.@-]/.test(text.slice(name.length + 1));
  const name = members.findLast(({ name }) => fits(name))?.name;
  if (!name) return text;
  return (
    <>
      <span class={name === me ? "mention mine" : "mention"}>{text.slice(0, name.length + 1)}</span>
      {text.slice(name.length + 1)}
    </>
  );
}

const MENTION = /((?<![A-Za-z0-9_])@[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}._@-]{0,126}[\p{L}\p{N}\p{M}])?)/u;

function withMentions(text: string): ComponentChildren {
  return text.split(MENTION).map((part, index) => (index % 2 ? <Mention text={part} /> : part));
}

/** What is not a web address, such as `rows[0](x)`, stays as typed. */
function link({ href, raw }: Tokens.Link | Tokens.Image, label: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return raw;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows, raw }: Tokens.Table): VNode {
  // The parser drops the cells that the heading has no column for.
  const widths = raw.split("\n").map((line) => line.replace(/^\s*\||\|\s*$|\\\|/g, "").split("|").length);
  if (widths.some((width) => width > header.length)) return <Code text={raw.trimEnd()} />;
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]): VNode => (
    <tr>{row.map((cell) => h(tag, { style: { textAlign: cell.align } }, elements(cell.tokens)))}</tr>
  );
  return (
    <table>
      <thead>{cells("th", header)}</thead>
      <tbody>{rows.map((row) => cells("td", row))}</tbody>
    </table>
  );
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{elements(token.tokens)}</p>;
    case "heading":
      return <h4>{elements(token.tokens)}</h4>;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, elements(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <Code text={token.text} language={token.lang} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map((item) => <li value={/^\s*(\d+)/.exec(item.raw)?.[1]}>{elements(item.tokens)}</li>);
      return token.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "link":
      return link(token, elements(token.tokens));
    case "image":
      return link(token, `${t("Image")}: ${token.text || token.href}`);
    case "text":
      return token.tokens ? elements(token.tokens) : withMentions(token.raw);
    case "html":
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function elements(tokens: readonly Token[]): ComponentChildren {
  return tokens.map((token) => element(token as MarkedToken));
}

/** `loadWhole` is for a text that was cut short, so that Copy still gives a whole code block. */
export function Markdown({ text, loadWhole }: { text: string; loadWhole?: LoadWhole }): VNode {
  const content = useMemo(() => {
    const clean = printable(text);
    const tokens = tokensOf(clean);
    return tokens ? elements(tokens) : <p class="verbatim">{clean}</p>;
  }, [text]);
  return (
    <WholeText.Provider value={loadWhole}>
      <div class="markdown">{content}</div>
    </WholeText.Provider>
  );
}

/** Exactly as typed, with mentions marked. */
export function PlainText({ text }: { text: string }): VNode {
  return (
    <div class="markdown">
      <p class="verbatim">{withMentions(printable(text))}</p>
    </div>
  );
}
