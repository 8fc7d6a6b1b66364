import * as v from "valibot";
import { DamagedFile, readText } from "../disk/read.ts";
import { parseEditedObject } from "../disk/text.ts";
import { BusError } from "../errors.ts";

/** Reads a JSON file that people may have edited. Undefined when it is missing; throws when it is not as `schema` says. */
export function readEditedFile<S extends v.GenericSchema>(path: string, schema: S): v.InferOutput<S> | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const object = parseEditedObject(text);
  if (!object) throw new DamagedFile(path, text.trim() ? "it is not a JSON object" : "it is empty");
  if (typeof object.v === "number" && object.v > 1) throw tooNew(path, object.v);
  const parsed = v.safeParse(schema, object);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  throw new DamagedFile(path, `"${v.getDotPath(issue)}" should be ${issue.expected}, not ${issue.received}`);
}

export function tooNew(path: string, version: number): BusError {
  return new BusError(
    "unsupported_version",
    `${path} has version ${version}, and this agent-bus reads version 1. Upgrade agent-bus.`,
  );
}
