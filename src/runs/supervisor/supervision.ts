import { logFailure } from "../../config/failure-log.ts";
import { removeFile } from "../../disk/disk.ts";
import { replaceUnflushed } from "../../disk/publish.ts";
import { BusError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { thisProcess } from "../../system/processes/identity.ts";
import { shorten } from "../../text.ts";
import type { AgentEvent, AgentProcess, Harness, LaunchOptions, Outcome, ToolRequest } from "../drivers/driver.ts";
import {
  agentEnvironment,
  type Environment,
  permissionVariables,
  RUN_VARIABLE,
  withoutParent,
} from "../environment.ts";
import type { KnownEnding } from "../lifecycle.ts";
import { holdBlockingEdit } from "../participant.ts";
import { ownVariables } from "../persons-environment.ts";
import { type Run, withLastTurn } from "../run.ts";
import type { TurnSpec } from "../start.ts";
import { runPaths, type Store, saveRun, saveSlot } from "../store.ts";
import { WAIT_MARK_VARIABLE } from "../wait-mark.ts";
import { launchAgent } from "./agent-process.ts";
import { Descendants } from "./descendants.ts";
import { Idleness } from "./idleness.ts";
import { Meter } from "./meter.ts";
import { Permits } from "./permits.ts";
import { Recorder } from "./recorder.ts";
import { showWaiting } from "./show-waiting.ts";
import { TurnSpending } from "./turn-spending.ts";
import { type Verdict, verdictOf, verdictOfError } from "./verdict.ts";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const MAX_DENIALS = 20;
/** Time for a CLI to save its conversation and exit, once it has given its result. */
const EXIT_WAIT_MS = 5_000;

/** The state of one turn as it runs, and what its driver may do to it. */
export class Supervision extends TurnSpending implements Harness {
  run: Run;
  readonly env: Environment;
  readonly descendants: Descendants;
  readonly idleness: Idleness;
  readonly permits: Permits;
  /** Resolves when something other than the agent ends the turn. The first cause counts. */
  readonly stopped: Promise<Verdict>;
  hasUsedTools = false;
  cancelInProtocol: (() => unknown) | undefined;
  private readonly store: Store;
  private readonly spec: TurnSpec;
  private readonly recorder: Recorder;
  private readonly denials: string[] = [];
  private announceStop: ((verdict: Verdict) => void) | undefined;
  private endAttempt: ((outcome: Outcome) => void) | undefined;
  private concluded: { outcome: Outcome; timer: ReturnType<typeof setTimeout> } | undefined;
  private recordingError: unknown;
  private isStopping = false;
  private isClosed = false;
  private exitCode: number | null | undefined;
  private outputBytes = 0;

  constructor(store: Store, run: Run, spec: TurnSpec) {
    super(new Meter(store, run));
    this.store = store;
    this.run = run;
    this.spec = spec;
    this.idleness = new Idleness(pathOf(run.writableDirs?.[0] ?? store.dir, "tmp"));
    const own = {
      ...ownVariables(store, run.id, spec.descriptor.command.env),
      ...run.env,
      ...permissionVariables(run.permission),
      PWD: run.cwd,
      [RUN_VARIABLE]: run.id,
    };
    this.env = {
      ...agentEnvironment(withoutParent(), spec.program),
      ...own,
      [WAIT_MARK_VARIABLE]: this.idleness.waitMark,
    };
    this.descendants = new Descendants(store, run.id, thisProcess());
    this.recorder = new Recorder(store, run, (error) => {
      if (this.recordingError) return;
      this.recordingError = error;
      this.fail(error);
    });
    this.permits = new Permits(store, run, spec, (text) => this.emit({ type: "status", text }));
    this.permits.onWaiting = (isWaiting) => showWaiting(store, run, isWaiting);
    this.stopped = new Promise((resolve) => {
      this.announceStop = resolve;
    });
  }

  stop(verdict: Verdict): void {
    this.isStopping = true;
    this.permits.close();
    this.announceStop?.(verdict);
  }

  /** An agent that has given its result is not late. */
  timeOut(error: string): void {
    if (this.concluded) this.endAttempt?.(this.concluded.outcome);
    else this.stop({ status: "timeout", error });
  }

  fail(error: unknown): void {
    this.log(error);
    this.stop(verdictOfError(error));
  }

  /** The driver's outcome, or the one that it concluded if it takes too long to return. */
  attempt(driving: () => Promise<Outcome>): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.endAttempt = resolve;
      driving().then(resolve, reject);
    });
  }

  conclude(outcome: Outcome | undefined, waitMs = EXIT_WAIT_MS): void {
    if (this.isStopping || (!outcome && !this.concluded)) return;
    clearTimeout(this.concluded?.timer);
    this.concluded = outcome && { outcome, timer: setTimeout(() => this.endAttempt?.(outcome), waitMs) };
    if (outcome) this.keepEnding(verdictOf(outcome, this.spec.descriptor));
    else removeFile(runPaths(this.store, this.run.id).ending);
  }

  /** Stores how the turn ends, for whoever finds us dead before we have ended it. */
  keepEnding(verdict: Verdict): void {
    this.logIfFails(() => {
      this.recorder.answer.flush();
      const { ending } = runPaths(this.store, this.run.id);
      replaceUnflushed(this.store, ending, JSON.stringify({ v: 1, ending: this.endingFor(verdict) }));
    });
  }

  /** Renews the slot with the processes that are alive now. */
  renew(): void {
    this.descendants.find();
    this.logIfFails(() => saveSlot(this.store, this.run.id, thisProcess(), this.descendants.members));
  }

  /** Notes that the turn begins a new conversation after all. */
  startAfresh(): void {
    this.save(withLastTurn({ ...this.run, conversation: undefined }, { resumed: false }));
    this.answer("");
  }

  /** Ends the recording. Whatever the driver does after this is dropped. */
  close(verdict: Verdict): KnownEnding {
    this.emit({ type: verdict.status === "failed" ? "error" : "status", text: verdict.error ?? verdict.status });
    this.isClosed = this.isStopping = true;
    this.logIfFails(() => this.recorder.close());
    this.logIfFails(() => this.meter.write());
    this.idleness.removeWaitMark();
    return this.endingFor(verdict);
  }

  launch(args: readonly string[], { env, fixedArgs, printsAnswer, onLog }: LaunchOptions = {}): AgentProcess {
    if (this.isStopping) throw new BusError("interrupted", "The run is being stopped.");
    const { program, descriptor, graceMs } = this.spec;
    const agent = launchAgent({
      command: [...program, ...(fixedArgs ?? descriptor.command.args ?? []), ...args],
      cwd: this.run.cwd,
      env: { ...this.env, ...env },
      onStart: (pid) => {
        this.descendants.adopt(pid);
        // Once the driver has sent the prompt.
        setTimeout(() => this.isClosed || this.renew());
      },
      onOutput: (bytes) => this.countOutput(bytes),
      onLog: (text) => {
        this.emit({ type: "log", text });
        onLog?.(text);
      },
      onUnfinishedLine: printsAnswer ? (part) => this.isClosed || this.recorder.answer.preview(part) : undefined,
      onLinger: () => this.descendants.stop(graceMs),
      onFailure: (error) => this.fail(error),
    });
    void agent.exit.then(({ code }) => {
      // An exit that we caused says nothing about the agent.
      if (!this.isStopping) this.exitCode = code;
    });
    return agent;
  }

  file(name: string, content: string): string {
    const path = pathOf(runPaths(this.store, this.run.id).turn, name);
    replaceUnflushed(this.store, path, content);
    return path;
  }

  emit(event: AgentEvent): void {
    if (this.isClosed) return;
    this.idleness.reset();
    this.idleness.notice(event);
    this.hasUsedTools ||= event.type === "tool_use";
    this.recorder.emit(event);
  }

  stream(type: "text" | "thinking", fragment: string): void {
    if (this.isClosed || !fragment) return;
    this.idleness.reset();
    this.recorder.stream(type, fragment);
  }

  answer(text: string): void {
    if (this.isClosed) return;
    this.recorder.answer.markStale();
    this.recorder.answer.add(text, "");
  }

  remember(id: string): void {
    // The id will go on a command line.
    if (id === this.run.conversation?.id || !/^\w[^\p{C}]{0,499}$/u.test(id)) return;
    this.save({ ...this.run, conversation: { id } });
  }

  denied(what: string): void {
    if (this.denials.length < MAX_DENIALS) this.denials.push(shorten(what, 200));
  }

  whyNotEdit(paths: readonly string[]): string | undefined {
    return holdBlockingEdit(this.run, paths);
  }

  whyRefused(request: ToolRequest, withdrawn?: AbortSignal): Promise<string | undefined> {
    return this.permits.whyRefused(request, withdrawn).catch((error) => {
      this.fail(error);
      return "The request could not be put to the person.";
    });
  }

  onCancel(cancel: () => unknown): void {
    this.cancelInProtocol = cancel;
  }

  /** A turn whose answer could not be stored has not completed. */
  private endingFor(verdict: Verdict): KnownEnding {
    const told = this.recordingError && verdict.status === "completed" ? verdictOfError(this.recordingError) : verdict;
    const denied = this.denials.length > 0 ? this.denials : undefined;
    return {
      ...told,
      ...this.meter.figures,
      exitCode: this.exitCode,
      denied,
      leftRunning: this.descendants.leftRunning,
    };
  }

  private log(error: unknown): void {
    logFailure("supervisor", error, { bus: this.run.bus?.root, who: this.run.id });
  }

  protected logIfFails(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.log(error);
    }
  }

  /** Later, since a report that comes with the result stops nothing. */
  protected stopUnlessConcluded(verdict: Verdict): void {
    setTimeout(() => this.concluded || this.stop(verdict));
  }

  protected save(run: Run): void {
    this.run = run;
    if (!this.isClosed) saveRun(this.store, run);
  }

  private countOutput(bytes: number): void {
    this.idleness.reset();
    this.outputBytes += bytes;
    if (this.outputBytes <= MAX_OUTPUT_BYTES) return;
    const error = "The agent wrote over 256 MiB of output. Have it write large results to files.";
    this.stop({ status: "failed", error, cause: "other" });
    this.descendants.kill();
  }
}
