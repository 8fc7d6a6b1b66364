import { isDeepStrictEqual } from "node:util";
import type { ArrayNode, Token as JsonToken, MemberNode, ObjectNode, ValueNode } from "@humanwhocodes/momoa";
import { loadJsonParser } from "../../disk/load-json-parser.cjs";
import { isObject } from "../../disk/text.ts";
import type { Format, Table } from "./format.ts";
import { type Bracketed, editUntilDone, Source, type Span, type Token } from "./source.ts";

const { evaluate, parse } = loadJsonParser();

/** JSON, JSONC and JSON5. */
export const json: Format = {
  parse: (text) => (text.trim() ? evaluate(parse(text, { mode: "json5" })) : {}),
  rewrite: (original, wanted) =>
    editUntilDone(original.trim() ? original : "{}\n", (text) => {
      const { body, tokens = [] } = parse(text, { mode: "json5", tokens: true });
      return new JsonEditor(new Source(text, tokens.map(toToken)), body).firstEdit(body, wanted);
    }),
};

const KINDS: Record<string, Token["kind"]> = {
  Comma: "comma",
  LineComment: "line-comment",
  BlockComment: "block-comment",
};

const spanOf = ({ loc }: Pick<JsonToken, "loc">): Span => ({ start: loc.start.offset, end: loc.end.offset });
const toToken = (token: JsonToken): Token => ({ ...spanOf(token), kind: KINDS[token.type] ?? "other" });
const keyOf = ({ name }: MemberNode): string => (name.type === "String" ? name.value : name.name);

function bracketed(node: ObjectNode | ArrayNode): Bracketed {
  return { ...spanOf(node), items: (node.type === "Object" ? node.members : node.elements).map(spanOf) };
}

class JsonEditor {
  private readonly source: Source;
  /** One level of the file's own indentation. */
  private readonly step: string;

  constructor(source: Source, root: ValueNode) {
    this.source = source;
    const first = root.type === "Object" ? root.members[0] : undefined;
    this.step = (first && source.indentAt(spanOf(first).start)) || "  ";
  }

  /** The text with one difference from `wanted` removed, or undefined when there is none. */
  firstEdit(node: ValueNode, wanted: unknown): string | undefined {
    if (node.type === "Object" && isObject(wanted)) return this.editObject(node, wanted);
    if (node.type === "Array" && Array.isArray(wanted)) return this.editArray(node, wanted);
    if (isDeepStrictEqual(evaluate(node), wanted)) return undefined;
    const { start, end } = spanOf(node);
    return this.source.splice(start, end, this.print(wanted, this.source.indentAt(start)));
  }

  private editObject(node: ObjectNode, wanted: Table): string | undefined {
    // Of a repeated key, the last one counts.
    const members = new Map(node.members.map((member) => [keyOf(member), member]));
    for (const [key, member] of members) {
      const edited = Object.hasOwn(wanted, key)
        ? this.firstEdit(member.value, wanted[key])
        : this.source.removeItem(bracketed(node), node.members.indexOf(member));
      if (edited !== undefined) return edited;
    }
    const added = Object.keys(wanted).find((key) => !members.has(key));
    return added === undefined ? undefined : this.append(node, `${JSON.stringify(added)}: `, wanted[added]);
  }

  private editArray(node: ArrayNode, wanted: unknown[]): string | undefined {
    const stale = node.elements.findIndex((element, at) => !isDeepStrictEqual(evaluate(element.value), wanted[at]));
    if (stale >= 0) return this.source.removeItem(bracketed(node), stale);
    return wanted.length > node.elements.length ? this.append(node, "", wanted[node.elements.length]) : undefined;
  }

  private append(node: ObjectNode | ArrayNode, label: string, value: unknown): string {
    return this.source.appendItem(bracketed(node), this.step, (indent) => label + this.print(value, indent));
  }

  private print(value: unknown, indent: string | undefined): string {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, this.step).replaceAll("\n", this.source.newline + indent);
  }
}
