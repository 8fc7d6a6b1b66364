import { type Catalog, OPERATIONS } from "../../operations/catalog.ts";

/** The catalog, and the verbs that start another face or that only a command line has. */
export const VERBS: Catalog = {
  ...OPERATIONS,
  ui: async () => (await import("../panel/verb.ts")).ui,
  work: async () => (await import("../../operations/work/work.ts")).work,
  relay: async () => (await import("../../operations/relay/relay.ts")).relay,
  setup: async () => (await import("../../operations/sessions/setup.ts")).setup,
  hook: async () => (await import("../../operations/sessions/hook.ts")).hook,
  mcp: async () => (await import("../mcp/verb.ts")).mcp,
  completion: async () => (await import("./completion/verb.ts")).completion,
};

/** The first words of two-word verbs. */
export const VERB_GROUPS: Readonly<Record<string, string>> = {
  group: "Make and change groups",
  task: "Share out tasks",
  agents: "Run other agent CLIs",
};

const ALIASES: Readonly<Record<string, string>> = {
  ls: "list",
  announce: "send",
  group: "group ls",
  "group list": "group ls",
  "group remove": "group rm",
  task: "task ls",
  tasks: "task ls",
  "task list": "task ls",
  "agents ls": "agents status",
  "agents list": "agents status",
};

/** Takes the verb's one or two words out of the command line. Global flags may stand before or between them. */
export function splitVerb(argv: readonly string[]): { verb: string; rest: string[] } {
  const rest = [...argv];
  const takeWord = (): string | undefined => {
    let index = 0;
    while (rest[index]?.startsWith("-")) index += ["--root", "--peer", "-p"].includes(rest[index] as string) ? 2 : 1;
    return rest.splice(index, 1)[0];
  };
  let verb = takeWord() ?? "";
  if (verb === "help") {
    rest.unshift("--help");
    verb = takeWord() ?? "";
  }
  const second = Object.hasOwn(VERB_GROUPS, verb) ? takeWord() : undefined;
  if (second !== undefined) verb += ` ${second}`;
  const wantsFamilyHelp = Object.hasOwn(VERB_GROUPS, verb) && (rest.includes("--help") || rest.includes("-h"));
  return { verb: !wantsFamilyHelp && Object.hasOwn(ALIASES, verb) ? (ALIASES[verb] as string) : verb, rest };
}

/** The words that may follow a family's, or with "" begin a command. */
export function wordsAfter(family: string): string[] {
  const prefix = family && `${family} `;
  const verbs = Object.keys(VERBS).filter((verb) => verb.startsWith(prefix));
  return [...new Set(verbs.map((verb) => verb.slice(prefix.length).split(" ")[0] as string))];
}
