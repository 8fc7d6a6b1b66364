import type { Permission } from "../permission.ts";

/** The name of our MCP server in every host. */
export const SERVER = "agent-bus";
/** The MCP tool that hooks call. It is in no tool list, so it costs the model nothing. */
export const HOOK_TOOL = "hook";

/** What a hook can tell of. `idle` comes only from our own plugins, which wait for its reply to start a turn. */
export type HookPhase =
  | "start"
  | "prompt"
  | "before-tool"
  | "after-tool"
  | "stop"
  | "interrupt"
  | "permission"
  | "notification"
  | "failure"
  | "end"
  | "idle";

export type Fields = Readonly<Record<string, unknown>>;

/** A program in which an agent lives. */
export interface Host {
  readonly id: string;
  readonly title: string;
  readonly executable: string;
  /** What it calls itself to an MCP server. */
  readonly client: string;
  /** The variable that gives its MCP servers the session's id. */
  readonly sessionVariable?: string;
  /** The variable that gives its hooks the folder where the session began. */
  readonly projectVariable?: string;
  /** It starts MCP servers outside the project, so our entry gives them `projectVariable` too. */
  readonly startsServersElsewhere?: boolean;
  /** Its conversations share a name, since it does not tell when one takes another's place. */
  readonly oneSeatPer?: "process" | "folder";
  /** Whether one process of it runs the sessions of many terminals. */
  readonly shared?: boolean;
  /** Whether the process with these arguments gives all its sessions the same variables. */
  sharesEnvironment?(hostArguments: readonly string[]): boolean;
  /** The variable that gives its hooks its own pid, for where processes are listed slowly or not at all. */
  readonly pidVariable?: string;
  /** What the `_meta` of a tool call says of its caller. */
  callerOf?(meta: Fields | undefined): ToolCaller;
  /** What our MCP server must declare for its doorbell to work. */
  readonly capability?: string;
  /** It starts several of our servers for one session. */
  readonly manyServers?: boolean;
  /** It may drop what a start hook says, so the greeting waits for the prompt. */
  readonly greetsAtPrompt?: boolean;
  /** Whether the session that started this process has no person at it. */
  isHeadless?(): boolean;
  readonly events: Readonly<Record<string, HookPhase>>;
  /** A hook's input into Claude Code's form, and our reply out of it, where they differ. */
  translateInput?(input: Fields): Fields;
  translateReply?(reply: Fields): object;
  /** The paths that a tool call is about to write, as the model gave them. */
  editedPaths(tool: string, input: Fields): string[];
  permission?(hookInput: Fields): Permission | undefined;
  /** Its reply to refuse a tool call, where that differs from Claude Code's. */
  refusal?(reason: string): object;
  /** The reply of a prompt hook that keeps the prompt from its model. */
  readonly droppedPrompt?: object;
  readonly doorbell?: Doorbell;
  readonly waits?: HostWaits;
  /** It copies our server's instructions into the description of every tool. */
  readonly repeatsInstructions?: boolean;
  /** Loads what finds, among its transcript's entries, the texts of hooks that the main conversation's model was sent. */
  transcriptReader?(): Promise<(entries: readonly unknown[]) => string[]>;
  /** Where its user's file records that a folder under `projects` is trusted. */
  readonly trust?: { readonly folderKey: string; readonly trusted: unknown; readonly reviewsHooks?: boolean };
  files(plan: Plan): ConfigFile[];
  /** What our MCP server does for it on starting in `cwd`, with or without a bus. */
  prepare?(cwd: string): void;
  /** What the user must still do or know, such as a prompt that the host will show. */
  readonly advice: string;
  /** The same after `setup --global`, where that differs. */
  readonly globalAdvice?: string;
}

/** How a host treats a tool call that blocks, where that differs from giving up after a minute. */
export interface HostWaits {
  /** The longest block that causes no request of its own. */
  readonly usualMs?: number;
  readonly longestMs?: number;
  /** What its model must do to wait for long within one request. */
  readonly advice?: string;
}

/** What an MCP server has at hand to reach its host. */
export interface HostConnection {
  readonly session: string | undefined;
  readonly hostPid: number | undefined;
  /** For what a host tells in no other way. Empty where processes cannot be listed. */
  hostArguments(): readonly string[];
  notify(method: string, params: Record<string, unknown>): Promise<void>;
}

export interface Doorbell {
  /** Undefined where this session has no route. */
  state(connection: HostConnection): "ready" | "unprompted" | undefined;
  /** A ring during a turn is kept for after it, when the mail will have been read. */
  readonly queues?: boolean;
  /** Nobody may be at the session, so a broadcast rings it only when that would wake a sleeping participant. */
  readonly sleeps?: boolean;
  ring(text: string, connection: HostConnection): Promise<void>;
}

/** What setup gives a host to work out its config files from. */
export interface Plan {
  /** It is for the user-level files, which serve every folder. `folder` and `root` are then those of the home bus. */
  readonly isGlobal?: boolean;
  readonly folder: string;
  readonly home: string;
  readonly root: string;
  /** The command that runs agent-bus. */
  readonly program: readonly [string, ...string[]];
  /** The same by its full path, for where PATH may be short. */
  readonly fullProgram: readonly [string, ...string[]];
  /** The bus's own folder, as a file in `from` should name it: relative wherever that also works on other machines. */
  busFolder(from: string): string;
  /** The tools that only talk or read. Those that start programs are never approved for the user. */
  readonly tools: readonly string[];
}

export type ConfigFile = {
  /** The first that exists is edited; when none does, the first is made. */
  readonly paths: readonly [string, ...string[]];
  /** By the host's own convention it is never committed. */
  readonly local?: boolean;
  /** It serves every project of the user's. */
  readonly everywhere?: boolean;
  /** The user's own file that can stand in for this one, and the keys under which it keeps the same settings. */
  readonly userFile?: { readonly path: string; readonly under?: readonly string[] };
} & ({ readonly settings: readonly Setting[] } | { readonly text: string; readonly textWithoutHooks?: string });

export type Setting =
  /** A table that is ours. Fields that the user adds to it stay until it is removed. An undefined one is taken out. With no keys: fields that the file needs. */
  | { readonly at: readonly string[]; readonly fields: Fields }
  /** Items in a list that we share. `replacesUsers`: the host then ignores the same list in the user's file. */
  | {
      readonly at: readonly string[];
      readonly items: readonly unknown[];
      /** What doctor accepts in their place. */
      readonly orItems?: readonly unknown[];
      readonly isOurs?: (item: unknown) => boolean;
      readonly replacesUsers?: boolean;
    };

export interface ToolCaller {
  readonly thread?: string | undefined;
  /** The session that the thread belongs to. Where the two differ, the caller is a subagent. */
  readonly root?: string | undefined;
  readonly permission?: Permission | undefined;
}
