import { isDeepStrictEqual } from "node:util";
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { isObject } from "../../disk/text.ts";
import type { Format, Table } from "./format.ts";
import { type Bracketed, editUntilDone, Source, type Span, type Token } from "./source.ts";

/** Reads TOML 1.1, and adds only what TOML 1.0 allows. New tables go at the end, each under its own header. */
export const toml: Format = {
  parse: (text) => getStaticTOMLValue(parseText(text)),
  rewrite: (original, wanted) => editUntilDone(original, (text) => new TomlEditor(text).firstEdit(wanted)),
};

type Path = readonly (string | number)[];

/** `key = value`, with the whole path of its key and of the header above it. */
interface Pair {
  readonly path: Path;
  readonly header: Path;
  readonly node: AST.TOMLKeyValue;
}

const WIDTH = 100;
/** A table that lies deeper than this is written on one line. */
const HEADER_DEPTH = 3;

const parseText = (text: string): AST.TOMLProgram => parseTOML(text, { tomlVersion: "1.1" });
const spanOf = ({ range: [start, end] }: { range: [number, number] }): Span => ({ start, end });
const keysOf = ({ key }: AST.TOMLKeyValue): string[] => getStaticTOMLValue(key);
const startsWith = (path: Path, prefix: Path): boolean => prefix.every((key, index) => key === path[index]);

function bracketed(node: AST.TOMLArray | AST.TOMLInlineTable): Bracketed {
  return { ...spanOf(node), items: (node.type === "TOMLArray" ? node.elements : node.body).map(spanOf) };
}

function pairsIn(nodes: readonly AST.TOMLKeyValue[], parent: Path, header: Path): Pair[] {
  return nodes.flatMap((node) => {
    const path = [...parent, ...keysOf(node)];
    const inner = node.value.type === "TOMLInlineTable" ? pairsIn(node.value.body, path, header) : [];
    return [{ path, header, node }, ...inner];
  });
}

/** The first key whose value differs, with the value that it should have. */
function firstDifference(present: Table, wanted: Table, parent: Path = []): [Path, unknown] | undefined {
  for (const key of new Set([...Object.keys(present), ...Object.keys(wanted)])) {
    const [from, to, path] = [present[key], wanted[key], [...parent, key]];
    if (!isDeepStrictEqual(from, to))
      return (isObject(from) && isObject(to) && firstDifference(from, to, path)) || [path, to];
  }
  return undefined;
}

class TomlEditor {
  private readonly program: AST.TOMLProgram;
  private readonly source: Source;
  private readonly tables: AST.TOMLTable[];
  private readonly pairs: Pair[];

  constructor(text: string) {
    this.program = parseText(text);
    const { tokens, comments, body } = this.program;
    const all = [
      ...tokens.map(
        (token): Token => ({
          ...spanOf(token),
          kind: token.type === "Punctuator" && token.value === "," ? "comma" : "other",
        }),
      ),
      ...comments.map((comment): Token => ({ ...spanOf(comment), kind: "line-comment" })),
    ];
    this.source = new Source(
      text,
      all.sort((a, b) => a.start - b.start),
    );
    this.tables = body[0].body.filter((node) => node.type === "TOMLTable");
    this.pairs = body[0].body.flatMap((node) =>
      node.type === "TOMLTable" ? pairsIn(node.body, node.resolvedKey, node.resolvedKey) : pairsIn([node], [], []),
    );
  }

  /** The text one step nearer to `wanted`, or undefined when it contains that already. */
  firstEdit(wanted: Table): string | undefined {
    const difference = firstDifference(getStaticTOMLValue(this.program), wanted);
    if (!difference) return undefined;
    const [path, value] = difference;
    if (value === undefined) return this.removeOne(path);
    const inline = this.pairs.find((pair) => pair.path.length < path.length && startsWith(path, pair.path));
    if (inline?.node.value.type === "TOMLInlineTable") return this.giveHeader(inline, inline.node.value);
    const pair = this.pairs.find((each) => isDeepStrictEqual(each.path, path));
    if (pair) return this.changeValue(pair.node, value);
    return this.removeOne(path) ?? this.add(path, value);
  }

  /** Takes out one pair at or below `path`, or once there is none, a header. Comments stay. */
  private removeOne(path: Path): string | undefined {
    const pair = this.pairs.find((each) => startsWith(each.path, path))?.node;
    if (pair?.parent.type === "TOMLInlineTable")
      return this.source.removeItem(bracketed(pair.parent), pair.parent.body.indexOf(pair));
    if (pair) return this.removeLines(spanOf(pair), 1);
    const table = this.tables.findLast(({ resolvedKey }) => startsWith(resolvedKey, path));
    return table && this.removeLines(spanOf(table), 2);
  }

  private removeLines(span: Span, breaks: number): string {
    return (
      this.source.rescueComment({ ...span, end: this.source.lineEnd(span.end) }) ?? this.withoutLines(span, breaks)
    );
  }

  /** Takes out the span's lines, with up to `breaks` line breaks before them, or at the top of the file, after them. */
  private withoutLines({ start, end }: Span, breaks: number): string {
    const { text } = this.source;
    const [above, below] = [text.slice(0, this.source.lineStart(start)), text.slice(this.source.lineEnd(end))];
    const lineBreaks = `(\\r?\\n){1,${breaks}}`;
    return above
      ? above.replace(new RegExp(`${lineBreaks}$`), "") + below
      : below.replace(new RegExp(`^${lineBreaks}`), "");
  }

  /** TOML lets nothing be added to a table in braces from outside, so its pairs move under a header, as they were typed. */
  private giveHeader({ path, node }: Pair, table: AST.TOMLInlineTable): string {
    const textOf = (part: { range: [number, number] }): string => this.source.text.slice(...part.range);
    const block = (at: Path, { body }: AST.TOMLInlineTable): string[] => {
      const isLong = (pair: AST.TOMLKeyValue): boolean =>
        pair.value.type === "TOMLInlineTable" && textOf(pair).length > WIDTH;
      const below = body
        .filter(isLong)
        .flatMap((pair) => ["", ...block([...at, ...keysOf(pair)], pair.value as AST.TOMLInlineTable)]);
      return [`[${printKey(at)}]`, ...body.filter((pair) => !isLong(pair)).map(textOf), ...below];
    };
    const comments = this.commentsIn(node.range[0], this.source.lineEnd(node.range[1]))
      .filter((comment) => !table.body.some(({ range }) => range[0] < comment.range[0] && comment.range[0] < range[1]))
      .map(textOf);
    return this.withBlock(this.withoutLines(spanOf(node), 1), [...comments, ...block(path, table)]);
  }

  private changeValue(pair: AST.TOMLKeyValue, wanted: unknown): string {
    const { value } = pair;
    const { start, end } = spanOf(value);
    const printed = printValue(wanted, this.source.newline);
    const isOneLine = value.loc.start.line === value.loc.end.line;
    const outgrowsLine = isOneLine && printed.includes("\n");
    if (
      value.type !== "TOMLArray" ||
      !Array.isArray(wanted) ||
      (isOneLine && value.elements.length === 0) ||
      outgrowsLine
    )
      return this.source.splice(start, end, printed);
    const stale = value.elements.findIndex(
      (item, index) => !isDeepStrictEqual(getStaticTOMLValue(item), wanted[index]),
    );
    if (stale >= 0) return this.source.removeItem(bracketed(value), stale);
    return this.source.appendItem(bracketed(value), "  ", () => printValue(wanted[value.elements.length]));
  }

  private add(path: Path, value: unknown): string {
    const { text, newline } = this.source;
    if (takesHeader(path, value)) return this.withBlock(text, printTable(path, value, newline));
    const parent = path.slice(0, -1);
    const line = (header: Path): string => `${printKey(path.slice(header.length))} = ${printValue(value, newline)}`;
    const below = (offset: number, header: Path): string =>
      this.source.splice(this.source.lineEnd(offset), this.source.lineEnd(offset), newline + line(header));
    const sibling = this.pairs.findLast(
      (pair) =>
        pair.node.parent.type !== "TOMLInlineTable" &&
        startsWith(pair.path, parent) &&
        pair.header.length <= parent.length,
    );
    if (sibling) return below(sibling.node.range[1], sibling.header);
    if (parent.length === 0) return line([]) + newline + text;
    const table = this.tables.find(({ resolvedKey }) => isDeepStrictEqual(resolvedKey, parent));
    return table ? below(table.range[1], parent) : this.withBlock(text, [`[${printKey(parent)}]`, line(parent)]);
  }

  /** Adds lines at the end, after a blank one. The file ends with a line break if it did before. */
  private withBlock(text: string, lines: readonly string[]): string {
    const { newline } = this.source;
    const block = lines.join(newline);
    if (!text) return block + newline;
    return text.endsWith("\n") ? text + newline + block + newline : text + newline + newline + block;
  }

  private commentsIn(from: number, to: number): AST.Comment[] {
    return this.program.comments.filter(({ range }) => range[0] >= from && range[0] < to);
  }
}

function takesHeader(path: Path, value: unknown): value is Table {
  return isObject(value) && path.length <= HEADER_DEPTH;
}

function printTable(path: Path, table: Table, newline: string): string[] {
  const [own, below]: [string[], string[]] = [[], []];
  for (const [key, value] of Object.entries(table)) {
    if (takesHeader([...path, key], value)) below.push("", ...printTable([...path, key], value, newline));
    else own.push(`${printKey([key])} = ${printValue(value, newline)}`);
  }
  return own.length === 0 && below.length > 0 ? below.slice(1) : [`[${printKey(path)}]`, ...own, ...below];
}

function printKey(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : JSON.stringify(key))).join(".");
}

/** Given a `newline`, a long list gets a line for each item. */
function printValue(value: unknown, newline?: string): string {
  if (isObject(value))
    return `{ ${Object.entries(value)
      .map(([key, field]) => `${printKey([key])} = ${printValue(field)}`)
      .join(", ")} }`;
  if (!Array.isArray(value)) return JSON.stringify(value);
  const items = value.map((item) => printValue(item));
  const oneLine = `[${items.join(", ")}]`;
  if (!newline || oneLine.length <= WIDTH) return oneLine;
  return ["[", ...items.map((item) => `  ${item},`), "]"].join(newline);
}
