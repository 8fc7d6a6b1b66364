import { type Catalog, OPERATIONS } from "../operations/catalog.ts";

/** The operations, and the verbs that start another face. */
export const VERBS: Catalog = {
  ...OPERATIONS,
  ui: async () => (await import("../panel/verb.ts")).ui,
  mcp: async () => (await import("../mcp/verb.ts")).mcp,
};

/** The first words of two-word verbs. */
export const FAMILIES: Readonly<Record<string, string>> = {
  group: "Make and change groups",
};

export const ALIASES: Readonly<Record<string, string>> = {
  ls: "list",
  group: "group ls",
  "group list": "group ls",
  "group remove": "group rm",
};
