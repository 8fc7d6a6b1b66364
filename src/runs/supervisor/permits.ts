import { newToken, removeFile } from "../../disk/disk.ts";
import { replaceUnflushed } from "../../disk/publish.ts";
import { waitFor } from "../../disk/watch.ts";
import { span } from "../../text.ts";
import { type Decision, describeRequest, recordDecision, type StoredRequest } from "../approvals.ts";
import type { ToolRequest } from "../drivers/driver.ts";
import type { Allowance, Run } from "../run.ts";
import { readStored, runPaths, type Store } from "../store.ts";

const APPROVAL_WAIT_MS = 10 * 60_000;
const MAX_REQUEST_CHARS = 100_000;
const WITHDRAWN = "The request was withdrawn.";

/** Decides what a turn may do beyond its permission: an allowed command at once, and anything else by asking the person. */
export class Permits {
  isWaiting = false;
  /** Called as a request begins to wait for the person, and as it stops. */
  onWaiting: (isWaiting: boolean) => void = () => {};
  private readonly store: Store;
  private readonly run: Pick<Run, "id" | "permission">;
  private readonly allowance: Allowance;
  private readonly note: (text: string) => void;
  private readonly waitMs: number;
  private readonly over = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    store: Store,
    run: Pick<Run, "id" | "permission">,
    allowance: Allowance,
    note: (text: string) => void,
    waitMs = APPROVAL_WAIT_MS,
  ) {
    this.store = store;
    this.run = run;
    this.allowance = allowance;
    this.note = note;
    this.waitMs = waitMs;
  }

  /** Why the request is refused, in words for the agent, or undefined when it may go ahead. */
  async whyRefused(request: ToolRequest, withdrawn?: AbortSignal): Promise<string | undefined> {
    const { allow = [], ask } = this.allowance;
    // Only the whole command counts: another argument or operator can make any command do anything.
    const command = request.command?.replace(/^[ \t\n]+|(?<![ \t\n])[ \t\n]+$/g, "");
    if (command !== undefined && allow.includes(command)) return undefined;
    const hint = allow.length > 0 ? ` You may run these commands, exactly as written: ${JSON.stringify(allow)}` : "";
    if (!ask) return `This run has "${this.run.permission}" permission, which does not allow that.${hint}`;
    // The person is shown all of a request, or none of it.
    if ((request.command ?? request.input ?? "").length > MAX_REQUEST_CHARS)
      return "That is too long to put to the person. Ask for less at a time.";
    const signal = withdrawn ? AbortSignal.any([this.over.signal, withdrawn]) : this.over.signal;
    // One at a time, so that `agents approve RUN` has one meaning.
    const asking = this.queue.then(() => this.askPerson(request, signal));
    this.queue = asking.catch(() => {});
    const refusal = await asking;
    return refusal && refusal + hint;
  }

  /** Withdraws every request. */
  close(): void {
    this.over.abort();
  }

  private async askPerson(wanted: ToolRequest, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return WITHDRAWN;
    const { store, run, waitMs } = this;
    const paths = runPaths(store, run.id);
    const [id, now] = [newToken().slice(0, 6), Date.now()];
    const times = { since: new Date(now).toISOString(), expiresAt: new Date(now + waitMs).toISOString() };
    const read = (): Decision | undefined => readStored<Decision>(paths.decision(id));
    try {
      this.isWaiting = true;
      replaceUnflushed(
        store,
        paths.approval,
        JSON.stringify({ v: 1, id, ...wanted, ...times } satisfies StoredRequest),
      );
      this.onWaiting(true);
      this.note(`Waiting for approval: ${describeRequest(wanted)}`);
      if (!(await waitFor(() => [paths.turn], read, { timeoutMs: waitMs, signal })))
        recordDecision(store, run.id, id, { approved: false, reason: `Nobody approved it within ${span(waitMs)}.` });
      const { approved = false, reason } = read() ?? {};
      const refusal = approved ? undefined : `The request was denied.${reason ? ` ${reason}` : ""}`;
      this.note(refusal ?? "The request was approved.");
      return refusal;
    } catch (error) {
      if (signal.aborted) return WITHDRAWN;
      throw error;
    } finally {
      this.isWaiting = false;
      removeFile(paths.approval);
      this.onWaiting(false);
    }
  }
}
