import { isDeepStrictEqual } from "node:util";
import {
  type ArrayNode,
  type ElementNode,
  evaluate,
  type MemberNode,
  type ObjectNode,
  parse,
  type Token,
  type ValueNode,
} from "@humanwhocodes/momoa";
import { isObject } from "../../disk/text.ts";

/** JSON, JSONC and JSON5. Edits are splices, so that every byte that they do not concern stays as it was. */
export const json = {
  parse: (text: string): unknown => (text.trim() ? evaluate(parse(text, { mode: "json5" })) : {}),
  rewrite(original: string, wanted: Record<string, unknown>): string {
    let text = original.trim() ? original : "{}\n";
    for (;;) {
      const { body, tokens = [] } = parse(text, { mode: "json5", tokens: true });
      const edited = new Splicer(text, tokens, body).firstEdit(body, wanted);
      if (edited === undefined) return text;
      text = edited;
    }
  },
};

type Container = ObjectNode | ArrayNode;
type Child = MemberNode | ElementNode;

const start = (node: Pick<Token, "loc">): number => node.loc.start.offset;
const end = (node: Pick<Token, "loc">): number => node.loc.end.offset;
const childrenOf = (node: Container): Child[] => (node.type === "Object" ? node.members : node.elements);
const keyOf = ({ name }: MemberNode): string => (name.type === "String" ? name.value : name.name);

class Splicer {
  private readonly text: string;
  private readonly tokens: readonly Token[];
  private readonly newline: string;
  private readonly step: string;

  constructor(text: string, tokens: readonly Token[], root: ValueNode) {
    this.text = text;
    this.tokens = tokens;
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    const first = root.type === "Object" ? root.members[0] : undefined;
    this.step = (first && this.indentAt(start(first))) || "  ";
  }

  /** The text with one difference from `wanted` removed, or undefined when there is none. */
  firstEdit(node: ValueNode, wanted: unknown): string | undefined {
    if (node.type === "Object" && isObject(wanted)) return this.editObject(node, wanted);
    if (node.type === "Array" && Array.isArray(wanted)) return this.editArray(node, wanted);
    if (isDeepStrictEqual(evaluate(node), wanted)) return undefined;
    return this.splice(start(node), end(node), this.print(wanted, this.indentAt(start(node))));
  }

  private editObject(node: ObjectNode, wanted: Record<string, unknown>): string | undefined {
    // Of a repeated key, the last one counts.
    const members = new Map(node.members.map((member) => [keyOf(member), member]));
    for (const [key, member] of members) {
      const edited = Object.hasOwn(wanted, key) ? this.firstEdit(member.value, wanted[key]) : this.remove(node, member);
      if (edited !== undefined) return edited;
    }
    const added = Object.keys(wanted).find((key) => !members.has(key));
    return added === undefined ? undefined : this.append(node, `${JSON.stringify(added)}: `, wanted[added]);
  }

  private editArray(node: ArrayNode, wanted: unknown[]): string | undefined {
    const stale = node.elements.find((element, at) => !isDeepStrictEqual(evaluate(element.value), wanted[at]));
    if (stale) return this.remove(node, stale);
    return wanted.length > node.elements.length ? this.append(node, "", wanted[node.elements.length]) : undefined;
  }

  private append(node: Container, label: string, value: unknown): string {
    const last = childrenOf(node).at(-1);
    const outer = this.indentAt(start(node));
    const closer = end(node) - 1;
    const lastToken = end(this.tokens.findLast((token) => end(token) <= closer) ?? node);
    const closesOnOwnLine = this.text.slice(lastToken, closer).includes("\n");
    const indent = last && closesOnOwnLine ? this.indentAt(start(last)) : outer + this.step;
    const line = this.newline + indent + label + this.print(value, indent);
    if (!last) return this.splice(lastToken, lastToken, closesOnOwnLine ? line : line + this.newline + outer);
    const entry = closesOnOwnLine ? line : ` ${label}${JSON.stringify(value)}`;
    if (this.commaAfter(last)) return this.splice(lastToken, lastToken, `${entry},`);
    return this.splice(end(last), lastToken, `,${this.text.slice(end(last), lastToken)}${entry}`);
  }

  private remove(node: Container, child: Child): string {
    const siblings = childrenOf(node);
    const previous = siblings[siblings.indexOf(child) - 1];
    const before = this.tokens.findLast((token) => end(token) <= start(child)) ?? node;
    const ownComma = this.commaAfter(child);
    const [from, to] = [end(before), end(ownComma ?? child)];
    const rest = this.text.slice(to, end(node) - 1);
    if (before.type !== "LineComment" && from === start(node) + 1 && !rest.trim())
      return this.splice(from, end(node) - 1, "");
    // What follows on the same line must not slide into a comment.
    const gap = before.type === "LineComment" && !/^[ \t]*\r?\n/.test(rest) ? this.newline : "";
    const comma = !ownComma && previous && this.commaAfter(previous);
    return comma ? this.splice(start(comma), to, this.text.slice(end(comma), from) + gap) : this.splice(from, to, gap);
  }

  private commaAfter(child: Child): Token | undefined {
    const next = this.tokens.find((token) => start(token) >= end(child) && !token.type.endsWith("Comment"));
    return next?.type === "Comma" ? next : undefined;
  }

  private print(value: unknown, indent: string): string {
    return JSON.stringify(value, null, this.step).replaceAll("\n", this.newline + indent);
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
  }

  private splice(from: number, to: number, inserted: string): string {
    return this.text.slice(0, from) + inserted + this.text.slice(to);
  }
}
