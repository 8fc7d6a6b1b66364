import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as v from "valibot";
import { decodeText, isObject, parseLenientJson } from "../disk/text.ts";
import { BusError, explain, ignoreCodes, resultOrError } from "../errors.ts";
import { lazySchema } from "../lazy-schema.ts";
import { PERMISSIONS } from "../permission.ts";
import { ABSENT } from "../system/files.ts";
import { expandHome } from "../system/paths.ts";
import { configPath } from "../system/user-folders.ts";
import { didYouMean, quote, shorten } from "../text.ts";
import { FAMILIES } from "../vendors/table.ts";

const anObject = v.custom<object>(isObject, "should be an object in { }");

/** An object whose keys match in any letter case. `null` means unset, and an unknown key is an error. */
function section<E extends v.ObjectEntries>(entries: E) {
  const keys = Object.keys(entries);
  const spelled = (typed: string): string => keys.find((key) => key.toLowerCase() === typed.toLowerCase()) ?? typed;
  return v.pipe(
    anObject,
    v.rawTransform(({ dataset, addIssue }) => {
      const fields = Object.entries(dataset.value).map(([key, value]) => [spelled(key), value ?? undefined] as const);
      fields.forEach(([key], index) => {
        if (!keys.includes(key)) {
          addIssue({ message: `has no key ${quote(key)}.${didYouMean(key, keys)} Its keys are ${keys.join(", ")}` });
        } else if (fields.findIndex(([other]) => other === key) < index) {
          addIssue({ message: `has ${quote(key)} twice. Keep one` });
        }
      });
      return Object.fromEntries(fields) as unknown;
    }),
    v.object(entries, "is missing"),
  );
}

const not = (wanted: string) => (issue: v.BaseIssue<unknown>) => `should be ${wanted}, not ${issue.received}`;
const Text = v.string(not("text in quotes"));
const Word = v.pipe(Text, v.trim(), v.nonEmpty("is empty"));
const Id = v.pipe(Word, v.toLowerCase(), v.regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u, not("letters, digits, . _ or -")));
const Program = v.pipe(
  Word,
  v.transform(expandHome),
  v.check((path) => isAbsolute(path) || !/[/\\]/.test(path), not("a command's name or an absolute path")),
);
const Folder = v.pipe(Word, v.transform(expandHome), v.check(isAbsolute, not("an absolute path or start with ~/")));
const list = <S extends v.GenericSchema>(item: S) => v.array(item, not("a list in [ ]"));
const byName = <S extends v.GenericSchema>(name: v.GenericSchema<string>, item: S) =>
  v.pipe(
    anObject,
    v.transform<object, unknown>((all) => all),
    v.record(name, item),
  );
const oneOf = <const T extends readonly string[]>(values: T) =>
  v.pipe(Word, v.toLowerCase(), v.picklist(values, not(`one of ${values.join(", ")}`)));
function whole(min: number, max: number) {
  const message = not(`a whole number from ${min} to ${max}`);
  return v.pipe(v.number(message), v.integer(message), v.minValue(min, message), v.maxValue(max, message));
}

/** The longest delay that a timer accepts. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

const command = {
  executable: v.optional(Program),
  interpreter: v.optional(Program),
  args: v.optional(list(Text)),
  env: v.optional(v.record(Text, Text, not("an object in { }"))),
};
const traits = {
  name: v.optional(Word),
  envPrefix: v.optional(Word),
  model: v.optional(Word),
  idleTimeoutMs: v.optional(whole(0, MAX_DELAY_MS)),
  permissions: v.optional(list(oneOf(PERMISSIONS))),
  url: v.optional(v.pipe(Word, v.url(not("a URL")))),
  login: v.optional(Word),
  trustedCwd: v.optional(list(Folder)),
};
// These are functions, so that only a command that reads the config pays for building them.
const descriptorSchema = () =>
  section({
    id: Id,
    family: v.optional(oneOf(Object.keys(FAMILIES)), "generic"),
    command: section({ ...command, executable: Program }),
    ...traits,
  });
const overrideSchema = () => section({ command: v.optional(section(command)), ...traits });

const agentsSchema = () =>
  section({
    descriptors: v.optional(list(descriptorSchema()), []),
    overrides: v.optional(byName(Id, overrideSchema()), {}),
    storeDir: v.optional(Folder),
    defaultCwd: v.optional(Folder),
    allowedCwd: v.optional(list(Folder), []),
    deniedCwd: v.optional(list(Folder), []),
    allowedAgents: v.optional(list(Id), []),
    maxConcurrent: v.optional(whole(1, 1_000), 4),
    graceMs: v.optional(whole(0, 600_000), 5_000),
    maxPermission: v.optional(oneOf(PERMISSIONS), "edit"),
    maxDepth: v.optional(whole(0, 100), 2),
  });

const allowance = { allow: v.optional(list(Word)), ask: v.optional(v.boolean(not("true or false"))) };

const bindingSchema = () =>
  section({
    bus: Folder,
    name: Word,
    agent: Id,
    cwd: Folder,
    permission: v.optional(oneOf(PERMISSIONS), "read-only"),
    remote: v.optional(v.boolean(not("true or false")), false),
    model: v.optional(Word),
    maxTokens: v.optional(whole(1, Number.MAX_SAFE_INTEGER)),
    ...allowance,
  });
const wakeSchema = () =>
  section({
    bindings: v.optional(list(bindingSchema()), []),
    maxHops: v.optional(whole(1, 1_000), 6),
    maxPerHour: v.optional(whole(0, 10_000), 30),
    timeoutMs: v.optional(whole(0, MAX_DELAY_MS), 3_600_000),
  });

const projectSchema = () =>
  section({
    ...allowance,
    prepare: v.optional(Word),
    check: v.optional(Word),
  });

const Dollars = not("a number of dollars, such as 20 or 2.5");
const notifySchema = () =>
  section({
    command: v.optional(
      v.pipe(v.array(Text, not('a list such as ["/path/to/program", "argument"]')), v.tupleWithRest([Program], Text)),
    ),
  });

const budgetSchema = () =>
  section({
    tokensPerDay: v.optional(whole(0, Number.MAX_SAFE_INTEGER)),
    usdPerDay: v.optional(v.pipe(v.number(Dollars), v.minValue(0, Dollars))),
  });

const configSchema = () =>
  section({
    v: v.optional(v.literal(1, not("1"))),
    agents: v.optional(agentsSchema(), {}),
    wake: v.optional(wakeSchema(), {}),
    notify: v.optional(
      v.lazy((given) =>
        typeof given === "boolean"
          ? v.pipe(
              v.boolean(),
              v.transform((on) => on && { command: undefined }),
            )
          : notifySchema(),
      ),
      {},
    ),
    budget: v.optional(budgetSchema(), {}),
    projects: v.optional(byName(Folder, projectSchema()), {}),
  });

export type Config = v.InferOutput<ReturnType<typeof configSchema>>;
export type AgentsConfig = Config["agents"];
export type UserDescriptor = v.InferOutput<ReturnType<typeof descriptorSchema>>;

/** The user's own config, with defaults filled in. A missing or empty file sets nothing. */
export function readConfig(): Config {
  const bytes = ignoreCodes(ABSENT, () => readFileSync(configPath()));
  const text = bytes ? decodeText(bytes) : "";
  if (text === undefined) throw new BadConfig("it is not UTF-8 or UTF-16 text. Save it as UTF-8");
  return parseConfig(text);
}

/** For what must work in spite of a mistake in the config, such as `status` and `stop`. */
export function configOrDefaults(): { config: Config; problem?: string } {
  const read = resultOrError(readConfig);
  return read instanceof Error ? { config: parseConfig(""), problem: explain(read).message } : { config: read };
}

const ConfigSchema = lazySchema(configSchema);

export function parseConfig(text: string): Config {
  const parsed = v.safeParse(ConfigSchema, parseCommented(text));
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  throw new BadConfig(issue.message, v.getDotPath(issue) ?? "the top level");
}

function parseCommented(text: string): unknown {
  try {
    return parseLenientJson(text) ?? {};
  } catch (error) {
    const hint = text.includes("\\") ? ". In a Windows path, write \\\\ or / for each \\" : "";
    throw new BadConfig(`it is not valid JSON (${shorten((error as Error).message, 200)})${hint}`);
  }
}

/** `key` is the dotted path of what is wrong, when one value is. */
export class BadConfig extends BusError {
  readonly problem: string;

  constructor(problem: string, key?: string) {
    super(
      "bad_config",
      `Cannot use ${configPath()}: ${key ? `${key} ` : ""}${problem}. Correct the file and try again.`,
    );
    this.problem = problem;
  }
}
