// What a run wants beyond its permission, and the person's decision. Both pass through the private store, never a bus.

import { publishOnce } from "../disk/publish.ts";
import { BusError } from "../errors.ts";
import { listNames } from "../system/files.ts";
import { oneLine, quote } from "../text.ts";
import { currentRun, getRun } from "./lifecycle.ts";
import { busRootOf, isRunning, type Run } from "./run.ts";
import { approvalsFolder, readStored, runPaths, type Store, withRunLock } from "./store.ts";

/** What `approvals/RUN_ID` contains. A run has one at a time. */
export interface StoredRequest {
  readonly v: 1;
  readonly id: string;
  /** The tool, as the agent's CLI names it. */
  readonly tool: string;
  /** The exact shell command. Absent when the agent wants something else, which `input` then describes. */
  readonly command?: string | undefined;
  readonly input?: string | undefined;
  readonly since: string;
  readonly expiresAt: string;
}

export interface Decision {
  readonly v: 1;
  readonly approved: boolean;
  readonly reason?: string | undefined;
}

export interface Approval extends Omit<StoredRequest, "v"> {
  readonly sessionId: string;
  readonly agent: string;
  readonly cwd: string;
  /** The root of the run's bus, and the participant that it was woken as. */
  readonly bus?: string | undefined;
  readonly wokenAs?: string | undefined;
  /** All that it wants, on one line that is safe to print. */
  readonly text: string;
  /** The command that approves this request and no later one. */
  readonly next: string;
}

export function describeRequest({ tool, command, input }: Pick<StoredRequest, "tool" | "command" | "input">): string {
  return oneLine(command ?? `${tool} ${input ?? ""}`.trim());
}

/** The request that this run waits on, if there is one. */
export function approvalOf(store: Store, run: Run): Approval | undefined {
  const paths = runPaths(store, run.id);
  const stored = isRunning(run) ? readStored<StoredRequest>(paths.approval) : undefined;
  if (!stored || readStored(paths.decision(stored.id))) return undefined;
  const { v: _, ...request } = stored;
  const { id: sessionId, agent, cwd, wokenAs } = run;
  const next = `agent-bus agents approve ${sessionId} --request ${request.id}`;
  return { sessionId, agent, cwd, bus: busRootOf(run), wokenAs, ...request, text: describeRequest(request), next };
}

/** Every request of this user's runs that waits for the person, oldest first. `approvalsFolder` changes with it. */
export function waitingApprovals(store: Store): Approval[] {
  return listNames(approvalsFolder(store))
    .flatMap((id) => currentRun(store, id) ?? [])
    .flatMap((run) => approvalOf(store, run) ?? [])
    .sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
}

/** Decides the request that a run waits on. With `requestId`, only if it is still that one. */
export function decideApproval(
  store: Store,
  typed: string,
  requestId: string | undefined,
  decision: Omit<Decision, "v">,
): Approval {
  const run = getRun(store, typed);
  const { id } = run;
  const refused = (why: string): BusError => new BusError("no_approval", why);
  const approval = approvalOf(store, run);
  if (approval && requestId !== undefined && requestId !== approval.id) {
    throw refused(`Request ${quote(requestId)} of ${id} no longer waits. It now wants: ${approval.text}`);
  }
  if (approval && recordDecision(store, id, approval.id, decision)) return approval;
  throw refused(
    `${id} waits for no approval. It may have been decided, or run out. See: agent-bus agents output ${id}`,
  );
}

/** The first decision counts, be it the person's or the clock's. False for a later one, or once the request is gone. */
export function recordDecision(store: Store, id: string, requestId: string, decision: Omit<Decision, "v">): boolean {
  const paths = runPaths(store, id);
  const text = JSON.stringify({ v: 1, ...decision } satisfies Decision);
  return withRunLock(
    store,
    id,
    () =>
      readStored<StoredRequest>(paths.approval)?.id === requestId &&
      publishOnce({ ...store, durable: false }, paths.decision(requestId), text),
  );
}
