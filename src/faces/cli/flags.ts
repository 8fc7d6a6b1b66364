import * as v from "valibot";
import type { FlagHints } from "../../operations/fields.ts";
import { describe, type Operation, unwrap } from "../../operations/operation.ts";

/** One field of an operation, as a command line spells it. */
export interface Flag extends FlagHints {
  readonly field: string;
  readonly name: string;
  readonly type: "boolean" | "number" | "array" | "string";
  readonly description: string;
  readonly required?: boolean;
  readonly positional?: boolean;
  readonly fallback?: unknown;
}

export const GLOBAL_FLAGS: readonly Flag[] = [
  {
    field: "root",
    name: "root",
    type: "string",
    value: "DIR",
    description: "the bus's folder; else AGENT_BUS_ROOT, else the nearest above, else the home bus",
  },
  {
    field: "peer",
    name: "peer",
    short: "p",
    type: "string",
    value: "NAME",
    description: "who is speaking; else AGENT_BUS_PEER, else this folder's name on the bus",
  },
  { field: "json", name: "json", type: "boolean", description: "print JSON" },
  { field: "help", name: "help", short: "h", type: "boolean", description: "show this help" },
];

export function flagsOf({ input, positionals = [] }: Operation): Flag[] {
  return Object.entries(input.entries).flatMap(([field, schema]): Flag[] => {
    const inner = unwrap(schema);
    const { type } = inner;
    const flag: Flag = {
      ...(v.getMetadata(inner) as FlagHints),
      field,
      name: field.replace(/_|(?=[A-Z])/g, "-").toLowerCase(),
      type: type === "boolean" || type === "number" || type === "array" ? type : "string",
      description: describe(schema) ?? "",
      required: inner === schema,
      positional: positionals.includes(field),
      fallback: "default" in schema && schema.default !== "" ? schema.default : undefined,
    };
    if (flag.hidden) return [];
    if (!flag.file) return [flag];
    const description = `read the ${flag.name} from a file`;
    return [flag, { field, name: `${flag.name}-file`, type: "string", value: "FILE", description, fromFile: true }];
  });
}

export function labelOf(flag: Flag): string {
  return flag.positional ? flag.name.toUpperCase() : `--${flag.name}${flag.short ? ` (-${flag.short})` : ""}`;
}
