import { toJsonSchema } from "@valibot/to-json-schema";
import type { Tool } from "../../operations/operation.ts";

/** Only what differs from the protocol's defaults, which assume a destructive tool in an open world. */
const ANNOTATIONS: Record<Tool["effect"], Record<string, boolean>> = {
  reads: { readOnlyHint: true, openWorldHint: false },
  adds: { destructiveHint: false, openWorldHint: false },
  destroys: { destructiveHint: true, openWorldHint: false },
  launches: { destructiveHint: true, openWorldHint: true },
};

/**
 * Claude Code sends these with every request, and the rest only once the model has asked for them, which costs a
 * request. So they are the ones that mail, tasks and a delegation need.
 */
const ALWAYS_LOADED = ["recv", "ask", "answer", "announce", "task", "agents_run", "agents_wait"];

interface ListedTool {
  name: string;
  description: string;
  inputSchema: { type: "object" } & Record<string, unknown>;
  annotations: Record<string, boolean>;
  _meta?: Record<string, boolean>;
}

/** A tool as `tools/list` shows it. Every byte is paid for in each of the model's requests. */
export function listTool({ name, description, input, effect }: Tool): ListedTool {
  const { properties, required } = toJsonSchema(input, {
    typeMode: "input",
    errorMode: "ignore",
    overrideAction: ({ valibotAction, jsonSchema }) => {
      // Our metadata is about command lines.
      if (valibotAction.type === "metadata")
        for (const key of ["short", "value", "stdin", "file", "missing"])
          delete jsonSchema[key as keyof typeof jsonSchema];
      return undefined;
    },
  });
  return {
    name,
    description,
    inputSchema: { type: "object", properties, ...(required?.length && { required }) },
    annotations: ANNOTATIONS[effect],
    ...(ALWAYS_LOADED.includes(name) && { _meta: { "anthropic/alwaysLoad": true } }),
  };
}
