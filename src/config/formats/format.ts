export type Table = Record<string, unknown>;

/** A way to write settings down, such as JSON or TOML. */
export interface Format {
  /** Throws when the text is not in this format. */
  parse(text: string): unknown;
  /** Changes `text` as little as it takes for it to contain `wanted`. */
  rewrite(text: string, wanted: Table): string;
}
