import type { Permission } from "../permission.ts";
import type { McpServer, Mode, Usage } from "./drivers/driver.ts";
import type { FailureCause } from "./failure.ts";

export type EndStatus = "completed" | "failed" | "cancelled" | "timeout";

/** Who cancelled a run. `name` is absent for one who has none on a bus. */
export interface Canceller {
  readonly name?: string | undefined;
  readonly isPerson: boolean;
  /** By `stop`, which means no run in particular. */
  readonly isStop?: true | undefined;
}

/** What `turn/cancel.json` contains. */
export interface CancelRequest {
  readonly v: 1;
  readonly reason?: string | undefined;
  readonly by?: Canceller | undefined;
}

export function cancelledEnding({ reason, by }: Omit<CancelRequest, "v">) {
  return { status: "cancelled", error: reason ? `Cancelled: ${reason}` : "Cancelled.", cancelledBy: by } as const;
}

/** How a turn ended. Its text is in a file of its own, since it may be long. */
export interface Ending {
  readonly status: EndStatus;
  readonly endedAt: string;
  readonly error?: string | undefined;
  /** Why it failed. Absent for any other status. */
  readonly cause?: FailureCause | undefined;
  /** When the usage limit that failed it ends, where the CLI says. */
  readonly resetsAt?: string | undefined;
  readonly cancelledBy?: Canceller | undefined;
  readonly exitCode?: number | null | undefined;
  /** Absent when the CLI reported none. */
  readonly usage?: Usage | undefined;
  /** The turn ended before its CLI gave a full report, so it spent at least this. */
  readonly isUsagePartial?: boolean | undefined;
  readonly usd?: number | undefined;
  readonly denied?: readonly string[] | undefined;
  /** Set when some of its processes may have outlived it, and says why. */
  readonly leftRunning?: string | undefined;
  readonly changes?: Changes | undefined;
}

/** A run's own checkout of the repository that contains `source`, the folder that was asked for. */
export interface Worktree {
  readonly path: string;
  readonly branch: string;
  /** The commit that it was made from. */
  readonly base: string;
  readonly gitDir: string;
  readonly source: string;
  /** The submodules that could not be checked out in it. */
  readonly unfilled?: readonly string[] | undefined;
  readonly closed?: "landed" | "discarded" | undefined;
}

/** How a worktree differs from its base. Only the first files are named. */
export interface Changes {
  readonly changedFiles: readonly string[];
  readonly changedCount: number;
  readonly uncommitted: boolean;
  readonly ignoredFiles?: readonly string[] | undefined;
}

export interface TurnRecord {
  readonly startedAt: string;
  /** The start of the prompt. */
  readonly title: string;
  /** For a follow-up: whether the agent had the earlier turns. */
  readonly resumed?: boolean | undefined;
  readonly ending?: Ending | undefined;
}

/** What a run is given beyond its descriptor. It applies to every turn. */
export interface RunEnvironment {
  readonly mcpServers?: readonly McpServer[] | undefined;
  readonly writableDirs?: readonly string[] | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
}

/** What a run with `edit` may do besides. */
export interface Allowance {
  /** Shell commands that it may run, each exactly as written. */
  readonly allow?: readonly string[] | undefined;
  /** Whether anything else that it wants waits for the person, instead of being refused. */
  readonly ask?: boolean | undefined;
}

/** What the caller may leave to the agent and the config. */
export interface RunOptions extends Allowance {
  readonly model?: string | undefined;
  readonly effort?: string | undefined;
  readonly timeoutMs?: number | undefined;
  readonly idleTimeoutMs?: number | undefined;
  /** For each turn. */
  readonly maxTokens?: number | undefined;
}

/** The record in `run.json`. A follow-up adds a turn to the same run. */
export interface Run extends RunEnvironment, RunOptions {
  readonly v: 1;
  readonly id: string;
  readonly agent: string;
  readonly cwd: string;
  readonly permission: Permission;
  readonly mode: Mode;
  /** 1 when no other run started it. */
  readonly depth: number;
  readonly parentRun?: string | undefined;
  /** The bus on which it is a participant under its own id, and whom it reports to there. */
  readonly bus?: { readonly root: string; readonly parent?: string | undefined } | undefined;
  /** The sleeping participant whose mail started it. */
  readonly wokenAs?: string | undefined;
  /** How many wakes in a row led to it. */
  readonly hops?: number | undefined;
  readonly worktree?: Worktree | undefined;
  /** The task that `work` started it for. `work` needs the run for as long as the file `job` exists. */
  readonly task?: { readonly id: string; readonly job: string } | undefined;
  /** The CLI's own id for the conversation, and how much of its running total the turns have counted. */
  readonly conversation?:
    | { readonly id: string; readonly counted?: Usage | undefined; readonly countedUsd?: number | undefined }
    | undefined;
  readonly turns: readonly [TurnRecord, ...TurnRecord[]];
}

/** The root of the bus that it was started from, as a delegate or by a wake. */
export function busRootOf({ bus, env }: Run): string | undefined {
  return bus?.root ?? env?.AGENT_BUS_ROOT;
}

export function lastTurn({ turns }: Run): TurnRecord {
  return turns.at(-1) ?? turns[0];
}

export function withLastTurn(run: Run, change: Partial<TurnRecord>): Run {
  const turns: [TurnRecord, ...TurnRecord[]] = [...run.turns];
  turns[turns.length - 1] = { ...lastTurn(run), ...change };
  return { ...run, turns };
}

export function statusOf(run: Run): EndStatus | "running" {
  return lastTurn(run).ending?.status ?? "running";
}

export function isRunning(run: Run): boolean {
  return statusOf(run) === "running";
}

export function durationOf({ startedAt, ending }: TurnRecord): number {
  return (ending ? Date.parse(ending.endedAt) : Date.now()) - Date.parse(startedAt);
}
