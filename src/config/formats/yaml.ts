import { isDeepStrictEqual } from "node:util";
import { type Document, isSeq, type ParsedNode, parseDocument, stringify, type YAMLSeq } from "yaml";
import type { Format } from "./format.ts";
import { editUntilDone, Source } from "./source.ts";

type List = YAMLSeq.Parsed<ParsedNode>;

/**
 * A file that is one list, which settings know as `list`. Printing the document again would change its layout, so
 * items are added and cut out at the places that the parser gives.
 */
export const yaml: Format = {
  parse(text) {
    const { items } = readList(text);
    return items.length > 0 ? { list: items } : {};
  },
  rewrite: (original, { list }) => editUntilDone(original, (text) => firstEdit(text, (list ?? []) as unknown[])),
};

function readList(text: string): { document: Document.Parsed; items: unknown[] } {
  // DSH takes `!!js CODE` as a value. To us it is text.
  const customTags = [{ tag: "tag:yaml.org,2002:js", resolve: (code: string) => code }];
  const document = parseDocument(text, { customTags, keepSourceTokens: true });
  const [error] = document.errors;
  const items: unknown = error ? undefined : (document.toJS() ?? []);
  if (Array.isArray(items)) return { document, items };
  throw error && error.code !== "MULTIPLE_DOCS" ? error : new Error("it does not hold one list");
}

function firstEdit(text: string, wanted: unknown[]): string | undefined {
  const { document, items } = readList(text);
  const source = new Source(text, []);
  const list = isSeq(document.contents) ? (document.contents as List) : undefined;
  const stale = items.findIndex((item, index) => !isDeepStrictEqual(item, wanted[index]));
  if (list && stale >= 0) return list.flow ? removeInBrackets(source, list, stale) : removeLines(source, list, stale);
  if (wanted.length === items.length) return undefined;
  const added = wanted[items.length];
  const lines = (indent: string): string =>
    stringify([added], { lineWidth: 0 }).trimEnd().replace(/^/gm, indent).replaceAll("\n", source.newline);
  const last = list?.items.at(-1);
  if (list?.flow && last) return source.splice(last.range[1], last.range[1], `, ${JSON.stringify(added)}`);
  // The first item takes the place of `[]`.
  if (list?.flow) {
    const [start, end] = list.range;
    const beforeComment = source.lineEnd(end) > end ? source.newline : "";
    return source.splice(start, end, lines(source.indentAt(start)).trimStart() + beforeComment);
  }
  const end = list && last ? endOfItem(source, last) : text.search(/(\r?\n)?$|(^|\r?\n)\.\.\./);
  const indent = list ? source.indentAt(list.range[0]) : "";
  return source.splice(end, end, end > 0 ? source.newline + lines(indent) : lines("") + source.newline);
}

/** Where the item's last line ends, before its line break. */
function endOfItem({ text }: Source, { range }: ParsedNode): number {
  const end = text[range[1] - 1] === "\n" ? range[1] - 1 : range[1] + text.slice(range[1]).search(/\n|$/);
  return text[end - 1] === "\r" ? end - 1 : end;
}

function removeInBrackets(source: Source, { items, range }: List, index: number): string {
  const [previous, item, next] = [items[index - 1], items[index] as ParsedNode, items[index + 1]];
  if (previous) return source.splice(previous.range[1], item.range[1], "");
  return next ? source.splice(item.range[0], next.range[0], "") : source.splice(range[0], range[1], "[]");
}

function removeLines(source: Source, { items, srcToken }: List, index: number): string {
  const tokens = srcToken?.type === "block-seq" ? (srcToken.items[index]?.start ?? []) : [];
  const dash = tokens.find(({ type }) => type === "seq-item-ind")?.offset ?? 0;
  const end = endOfItem(source, items[index] as ParsedNode);
  // DSH does not boot from a file that has only comments.
  if (items.length === 1) return source.splice(dash, end, "[]");
  const [above, below] = [source.text.slice(0, source.lineStart(dash)), source.text.slice(end)];
  return above ? above.replace(/\r?\n$/, "") + below : below.replace(/^\r?\n/, "");
}
