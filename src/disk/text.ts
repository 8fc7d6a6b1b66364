import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { loadJsonParser } from "./load-json-parser.cjs";

/** Decodes as editors do: by the byte order mark, else as UTF-8. Undefined when the bytes are not valid text. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return decoderFor(bytes).decode(bytes);
  } catch {
    return undefined;
  }
}

/** As `decodeText`, for the blocks of one file. */
export function* decodeInPieces(blocks: Iterable<Uint8Array>): Generator<string | undefined> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  const decode = (block?: Uint8Array): string | undefined => {
    decoder ??= decoderFor(block ?? new Uint8Array());
    try {
      return decoder.decode(block, { stream: block !== undefined });
    } catch {
      return undefined;
    }
  };
  for (const block of blocks) yield decode(block);
  yield decode();
}

function decoderFor(start: Uint8Array) {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal: true });
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON as people write it, with comments and trailing commas. Undefined when it contains no value. Throws on a mistake. */
export function parseLenientJson(text: string): unknown {
  if (text === "") return undefined;
  const strict = parseJson(text);
  if (strict !== undefined) return strict;
  const { evaluate, parse, tokenize } = loadJsonParser();
  if (tokenize(text, { mode: "jsonc" }).every(({ type }) => type.endsWith("Comment"))) return undefined;
  return evaluate(parse(text, { mode: "jsonc", allowTrailingCommas: true }));
}

/** For the files that people edit: comments and trailing commas pass, and top-level keys are lower-cased. */
export function parseEditedObject(text: string | undefined): Record<string, unknown> | undefined {
  try {
    const value = parseLenientJson(text ?? "");
    if (!isObject(value)) return undefined;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toLowerCase(), field]));
  } catch {
    return undefined;
  }
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
