import { Check, Copy } from "lucide-preact";
import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { printable } from "../../../../text.ts";
import { useOverview } from "../overview.ts";
import { t } from "../words.ts";
import { IconButton } from "./frame.tsx";

// Tokens become elements one by one, and never pass through HTML, so no text can turn into markup.

function Code({ text, language }: { text: string; language: string | undefined }): VNode {
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1_500);
  };
  const tone = (line: string): string => (line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "");
  return (
    <div class="code">
      <pre>
        {language === "diff" ? text.split("\n").map((line) => <span class={tone(line)}>{`${line}\n`}</span>) : text}
      </pre>
      <IconButton icon={copied ? Check : Copy} label={t("Copy")} onClick={copy} />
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

function link(href: string, label: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{label}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): VNode {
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
      const items = token.items.map((item) => <li>{elements(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "link":
      return link(token.href, elements(token.tokens));
    case "image":
      return link(token.href, `${t("Image")}: ${token.text || token.href}`);
    case "escape":
      return token.text;
    case "text":
      if (token.tokens) return elements(token.tokens);
      return token.raw.split(MENTION).map((part, index) => (index % 2 ? <Mention text={part} /> : part));
    case "html":
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function elements(tokens: readonly Token[]): ComponentChildren {
  return tokens.map((token) => element(token as MarkedToken));
}

/** Past these, parsing could stall the page: its time grows with the square of nesting and of unmatched marks. */
function isTame(text: string): boolean {
  if (text.length > 50_000 || /^[ \t>*+\-\d.)]{100}/m.test(text.replace(/^[ \t*=|:-]+$/gm, ""))) return false;
  return text.split(/\n\s*\n/).every((paragraph) => paragraph.split(/[*_~[<]/).length < 1_000);
}

export function Markdown({ text }: { text: string }): VNode {
  const content = useMemo(() => {
    const clean = printable(text);
    return isTame(clean) ? elements(lexer(clean, { gfm: true, breaks: true })) : <p class="verbatim">{clean}</p>;
  }, [text]);
  return <div class="markdown">{content}</div>;
}
