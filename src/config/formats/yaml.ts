import { isDeepStrictEqual } from "node:util";
import { CORE_SCHEMA, defineScalarTag, dump, loadAll } from "js-yaml";
import type { Format } from "../../sessions/setup/settings.ts";

/** DSH takes `!!js CODE` as a value. To us it is text. */
const schema = CORE_SCHEMA.withTags(
  defineScalarTag("tag:yaml.org,2002:js", { resolve: (source) => source, identify: () => false }),
);

function readList(text: string): unknown[] {
  const [list = null, ...others] = loadAll(text, { schema });
  if (others.length > 0 || (list !== null && !Array.isArray(list))) throw new Error("it does not hold one list");
  return list ?? [];
}

const isContent = (line: string): boolean => !/^(\s*(#|$)|%|---\s*(#|$)|\.\.\.)/.test(line);
const without = (items: unknown[], others: unknown[]): unknown[] =>
  items.filter((item) => !others.some((other) => isDeepStrictEqual(other, item)));

/**
 * A file that is one list, which settings know as `list`. Items are added at its end or cut out, and the rest of the
 * text stays as it was typed.
 */
export const yaml: Format = {
  parse(text) {
    const list = readList(text);
    return list.length > 0 ? { list } : {};
  },
  rewrite(text, table) {
    const [list, wanted] = [readList(text), (table.list ?? []) as unknown[]];
    const [added, removed] = [without(wanted, list), without(list, wanted)];
    const lines = text.split(/(?<=\n)/);
    const first = lines.find(isContent) ?? "";
    if (list.length > 0 && !/^\s*-(\s|$)/.test(first)) return rewriteFlow(lines, added, removed);

    const eol = text.includes("\r\n") ? "\r\n" : "\n";
    const indent = /^ */.exec(first)?.[0] ?? "";
    let item = -1;
    const kept = lines.flatMap((line) => {
      if (!isContent(line)) return line;
      if (line.startsWith(`${indent}-`)) item++;
      if (list.length === 0) return /#.*/s.exec(line) ?? [];
      return removed.includes(list[item]) ? [] : line;
    });
    // DSH does not boot from a file that holds only comments, so an empty list is written too.
    const fresh = added.length > 0 || wanted.length === 0 ? dump(added).trimEnd().split("\n") : [];
    const end = kept.findIndex((line) => line.startsWith("..."));
    const tail = end < 0 ? [] : kept.splice(end);
    return [kept.join("").replace(/[^\n]$/, `$&${eol}`), ...fresh.map((line) => indent + line + eol), ...tail].join("");
  },
};

/** A list in brackets, such as JSON. */
function rewriteFlow(lines: string[], added: unknown[], removed: unknown[]): string {
  const last = lines.findLastIndex(isContent);
  const comment = /(\s+#.*)?\s*$/.exec(lines[last] ?? "")?.[0] ?? "";
  const rest = comment + lines.slice(last + 1).join("");
  const text = lines.join("");
  const asText = (item: unknown): string => `, ${JSON.stringify(item)}`;
  const list = text.slice(0, text.length - rest.length);
  const shorter = removed.reduce<string>((left, item) => left.replace(asText(item), ""), list);
  return shorter.replace(/,?(\s*\])$/, (_, close) => added.map(asText).join("") + close) + rest;
}
