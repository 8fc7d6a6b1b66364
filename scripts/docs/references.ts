import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Flag, flagsOf, GLOBAL_FLAGS } from "../../src/faces/cli/flags.ts";
import { VERBS } from "../../src/faces/cli/verbs.ts";
import { listTool } from "../../src/faces/mcp/listing.ts";
import { TOOLSETS } from "../../src/faces/mcp/toolsets.ts";
import type { Operation, Tool } from "../../src/operations/operation.ts";
import { PROJECT } from "../compile.ts";

const MARK = "<!-- The rest of this page is written from the operations by: npm run docs -->";

interface JsonSchema {
  readonly type?: string;
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly items?: JsonSchema;
  readonly anyOf?: readonly JsonSchema[];
  readonly properties?: Readonly<Record<string, JsonSchema>>;
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [[line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n")] : [];
}

function withDefault(description: string, fallback: unknown): string {
  return fallback === undefined ? description : `${description} (default \`${fallback}\`)`.trim();
}

function spelling({ name, short, positional, type, value = "VALUE" }: Flag): string {
  if (positional) return name.toUpperCase() + (type === "array" ? "…" : "");
  return `${short ? `-${short}, ` : ""}--${name}${type === "boolean" ? "" : ` ${value}`}`;
}

function flagTable(flags: readonly Flag[]): string[] {
  const rows = flags.map((flag) => [`\`${spelling(flag)}\``, withDefault(flag.description, flag.fallback)]);
  return table(["Argument", "Meaning"], rows);
}

function verbSection(verb: string, operation: Operation): string[] {
  const flags = flagsOf(operation).toSorted((a, b) => Number(b.positional ?? 0) - Number(a.positional ?? 0));
  const usage = flags.flatMap((flag) => {
    if (flag.required) return spelling({ ...flag, short: undefined });
    return flag.positional ? `[${spelling(flag)}]` : [];
  });
  return [
    `### ${verb}`,
    `\`${["agent-bus", verb, ...usage].join(" ")}\`: ${operation.summary}.`,
    ...flagTable(flags),
    ["```sh", ...operation.examples.map((example) => `agent-bus ${example}`), "```"].join("\n"),
  ];
}

async function cliReference(): Promise<string[]> {
  const sections = await Promise.all(
    Object.entries(VERBS).map(async ([verb, load]) => verbSection(verb, await load())),
  );
  const contents = Object.keys(VERBS).map((verb) => `[${verb}](#${verb.replaceAll(" ", "-")})`);
  return ["## Flags of every verb", ...flagTable(GLOBAL_FLAGS), "## Verbs", contents.join(" · "), ...sections.flat()];
}

function typeOf({ type = "any", enum: words, items, anyOf, properties }: JsonSchema): string {
  if (words) return words.map((word) => `\`${word}\``).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  if (properties) return `\`{${Object.keys(properties).join(", ")}}\``;
  return items ? `list of ${typeOf(items)}` : type;
}

const EFFECTS: Record<Tool["effect"], string> = {
  reads: "Read-only.",
  adds: "Changes the bus, and loses nothing.",
  destroys: "May remove or stop something.",
  launches: "Starts programs.",
};

function toolSection(tool: Tool): string[] {
  const { properties = {}, required = [] } = listTool(tool).inputSchema as JsonSchema & { required?: string[] };
  const rows = Object.entries(properties).map(([name, field]) => [
    `\`${name}\`${required.includes(name) ? " (required)" : ""}`,
    typeOf(field),
    withDefault(field.description ?? "", field.default),
  ]);
  return [
    `### ${tool.name}`,
    `${tool.description} *${EFFECTS[tool.effect]}*`,
    ...table(["Argument", "Type", "Meaning"], rows),
  ];
}

async function mcpReference(): Promise<string[]> {
  const sets = Object.entries(TOOLSETS).map(async ([name, load]) => {
    const { tools, instructions } = await load();
    return [
      `## The \`${name}\` tools`,
      "The server tells the model:",
      `> ${instructions}`,
      ...tools.flatMap(toolSection),
    ];
  });
  return (await Promise.all(sets)).flat();
}

const REFERENCES = { "cli.md": cliReference, "mcp.md": mcpReference };

/** The path of each reference, and what it should hold: its own opening, then what the operations say. */
export function currentReferences(): Promise<{ path: string; text: string }[]> {
  return Promise.all(
    Object.entries(REFERENCES).map(async ([name, blocks]) => {
      const path = join(PROJECT, "docs", name);
      const [opening = ""] = readFileSync(path, "utf8").split(MARK);
      return { path, text: `${[opening.trimEnd(), MARK, ...(await blocks())].join("\n\n")}\n` };
    }),
  );
}
