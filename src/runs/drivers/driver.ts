// All that the drivers and the supervisor know of each other.

import type { Permission } from "../../permission.ts";
import type { FailureCause } from "../failure.ts";

export const MODES = ["spawn", "connect"] as const;
export type Mode = (typeof MODES)[number];

/** Four disjoint buckets. `reasoningTokens` is a part of `outputTokens`. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  readonly reasoningTokens: number;
}

/** The one vocabulary for what any CLI does. */
export interface AgentEvent {
  readonly type: "text" | "thinking" | "tool_use" | "tool_result" | "status" | "log" | "error";
  /** For `tool_use`, the tool's input. */
  readonly text: string;
  readonly tool?: string | undefined;
  readonly callId?: string | undefined;
  readonly isError?: boolean | undefined;
}

/** A stdio MCP server that exists for one run only. Its tools need no approval. */
export interface McpServer {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** One prompt, and how to run it. */
export interface Turn {
  readonly prompt: string;
  readonly cwd: string;
  readonly permission: Permission;
  readonly mode: Mode;
  readonly model?: string | undefined;
  readonly effort?: string | undefined;
  /** The CLI's own id of the conversation to resume. */
  readonly conversation?: string | undefined;
  readonly mcpServers: readonly McpServer[];
  /** Folders besides `cwd` that a run with `edit` may write. */
  readonly writableDirs: readonly string[];
  /** The descriptor's fixed arguments. `launch` puts them first. */
  readonly args: readonly string[];
  /** Whether the descriptor's `trustedCwd` covers `cwd`, for a CLI that keeps no such list itself. */
  readonly trusted: boolean;
  /** The server that `connect` talks to. */
  readonly url?: string | undefined;
}

export interface Exit {
  readonly code: number | null;
  readonly signal?: string | null;
  /** Why it failed, from the end of its stderr, for when it says nothing better. */
  readonly exitMessage: string;
}

export interface AgentProcess {
  /** Its stdout. Can be read once. */
  readonly lines: AsyncIterable<string>;
  readonly exit: Promise<Exit>;
  write(text: string): void;
  /** Closes its stdin, after writing `text`. */
  end(text?: string): void;
}

export interface LaunchOptions {
  readonly env?: Readonly<Record<string, string>>;
  /** Stands in for the descriptor's fixed arguments. */
  readonly fixedArgs?: readonly string[];
  /** Its stdout is the answer as it stands, so even an unfinished line is stored. */
  readonly printsAnswer?: boolean;
  /** Sees each line of its stderr. */
  onLog?(line: string): void;
}

/** Something that an agent asks leave for. `command` is the exact shell command, and `input` describes anything else. */
export interface ToolRequest {
  readonly tool: string;
  readonly command?: string | undefined;
  readonly input?: string | undefined;
}

/** What the supervisor does for a driver. */
export interface Harness {
  /** The environment that the agent gets. */
  readonly env: Readonly<Record<string, string | undefined>>;
  launch(args: readonly string[], options?: LaunchOptions): AgentProcess;
  /** Writes a private file that lasts for the turn, and gives its path. */
  file(name: string, content: string): string;
  /** The answer is the `text` since the last tool call, unless `answer` replaces it. */
  emit(event: AgentEvent): void;
  /** As `emit`, for a fragment that continues the one before it. */
  stream(type: "text" | "thinking", fragment: string): void;
  answer(text: string): void;
  /**
   * Says how the turn went as soon as the CLI has told, since some stay on afterwards. The turn ends so if the driver
   * has not returned within `waitMs`. Undefined takes it back, for a CLI that has gone back to work.
   */
  conclude(outcome: Outcome | undefined, waitMs?: number): void;
  /** Notes the id to resume by. Call it on first sight, since the turn may be cut short. */
  remember(conversation: string): void;
  spend(usage: Partial<Usage>): void;
  /** As `spend`, for a CLI that reports the total of the whole conversation. */
  spendUpTo(total: Partial<Usage>): void;
  /** What one call to the model has used so far. It counts until the next `spend`, which includes it. */
  spendOnCall(id: string, usage: Partial<Usage>): void;
  /** Dollars, as the CLI reports them: for this turn, or as the total of the whole conversation. */
  spendUsd(amount: number | undefined): void;
  spendUsdUpTo(total: number | undefined): void;
  denied(what: string): void;
  /** Why the agent must not edit these files, in words for it: another participant holds one. */
  whyNotEdit(paths: readonly string[]): string | undefined;
  /** For what the permission does not cover: why it is refused, or undefined when it is allowed. May wait for the person. */
  whyRefused(request: ToolRequest, withdrawn?: AbortSignal): Promise<string | undefined>;
  /** Registers the protocol's own way to stop the turn, which is tried before any signal. */
  onCancel(cancel: () => unknown): void;
}

export interface Outcome {
  /** Absent when the turn succeeded. */
  readonly error?: string | undefined;
  /** The conversation could not be resumed and nothing was run, so the prompt can go to a new one. */
  readonly cannotResume?: boolean;
  /** The CLI ended without saying how the turn went. */
  readonly crashed?: boolean;
  /** For a CLI that gives these as data. Otherwise they are read from `error`. */
  readonly cause?: FailureCause | undefined;
  readonly resetsAt?: string | undefined;
}

export type Driver = (turn: Turn, harness: Harness) => Promise<Outcome>;
