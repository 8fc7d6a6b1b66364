import type { Bus } from "../bus/layout.ts";
import { goOnline } from "../bus/participants/online.ts";
import { findParticipant, hasLeft, join } from "../bus/participants/participants.ts";
import { isPerson } from "../bus/participants/person.ts";
import type { Speaker } from "../bus/participants/speaker.ts";
import { projectWorkspace, type Workspace, workspaceOf } from "../bus/participants/workspace.ts";
import { isStillThere } from "../bus/root.ts";
import { logFailure } from "../config/failure-log.ts";
import { rememberBus } from "../config/known-buses.ts";
import { openBus } from "../config/which-bus.ts";
import { BusError, explain, resultOrError } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { realPath } from "../system/paths.ts";
import { thisProcess } from "../system/processes/identity.ts";
import { keepRinging } from "./doorbell/keep-ringing.ts";
import { endDeadHolders, endSession } from "./ending.ts";
import { readEvent } from "./hooks/event.ts";
import { NOT_FOR_SUBAGENTS } from "./hooks/refusals.ts";
import { respond } from "./hooks/respond.ts";
import type { Fields, Host, HostConnection } from "./host.ts";
import { hasEnded, livesByServer, whyNoRing } from "./presence.ts";
import { checkNameIsFree, moveSeat, takeSeat, vacateSeat } from "./seats/assign.ts";
import { hasUntold, refreshSeat, type Seat, seatOfSession, updateSeat } from "./seats/seats.ts";
import { describeThisSession } from "./seats/this-session.ts";
import { fixedName, isRun, refuseRenamingRun, seatedSpeaker } from "./speaker.ts";
import { takeUntold } from "./untold.ts";

interface SessionOptions {
  readonly cwd: string;
  readonly root: string | undefined;
  readonly peer: string | undefined;
}

/** Those for whom a server speaks: one session in most hosts, and every session in DSH. */
export interface ServedSessions {
  /** Sends the client a notification. The server sets it. */
  notify: HostConnection["notify"];
  open?(host: Host | undefined): void;
  of(meta: Fields | undefined): ServedSession;
  hook(input: unknown, meta: Fields | undefined): Promise<string>;
  /** Answers a request that is not MCP's. Undefined for a method that it does not know. */
  answer?(method: string, params: unknown): Fields | undefined;
  close(): void;
}

/** A session that its host has told us all about. */
interface Introduction {
  readonly host: Host;
  readonly id: string;
  /** The name to take if it is free. */
  readonly preferred: string;
  readonly isSubagent: boolean;
}

/** Codex also starts a server for each subagent and cleared conversation, which say what they are within this time. */
const INTRODUCTION_MS = 1_000;
const TIDY_EVERY_MS = 3_000;

/** Whom one MCP server speaks for. The bus is looked for until it is found, since it may be made after we start. */
export class ServedSession implements ServedSessions {
  options: SessionOptions;
  /** The host session's mode, as its host told this process. The copy on the seat can be written from a sandbox. */
  permission: Permission | undefined;
  notify: HostConnection["notify"] = async () => {};
  private readonly preferred: string | undefined;
  private opened: Bus | undefined;
  private host: Host | undefined;
  private id: string | undefined;
  private isSubagent: boolean;
  private held: Seat | undefined;
  /** Outlasts `held`, for when the bus folder is deleted. */
  private lastName: string | undefined;
  private goOffline: (() => void) | undefined;
  private ringing: AbortController | undefined;
  private calls = 0;

  constructor(options: SessionOptions, known?: Introduction) {
    this.options = options;
    this.host = known?.host;
    this.id = known?.id;
    this.preferred = known?.preferred;
    this.isSubagent = known?.isSubagent ?? false;
  }

  get isSeated(): boolean {
    return this.held !== undefined;
  }

  of(): ServedSession {
    return this;
  }

  /** Sits down now, and not at the first call, so that others can see us and write to us at once. */
  open(host: Host | undefined): void {
    this.host = host;
    this.id = process.env[this.host?.sessionVariable ?? ""] || undefined;
    const folder = host?.startsServersElsewhere && realPath(process.env[host.projectVariable ?? ""] || ".");
    if (folder) this.options = { ...this.options, cwd: folder };
    this.host?.prepare?.(this.options.cwd);
    const sit = (): void => this.inBackground("MCP server", () => this.seat());
    setInterval(() => this.inBackground("MCP server", () => this.tidy()), TIDY_EVERY_MS).unref();
    if (this.host?.shared) setTimeout(() => this.id ?? sit(), INTRODUCTION_MS).unref();
    else sit();
  }

  bus(): Bus {
    if (!this.opened || !isStillThere(this.opened)) this.opened = openBus(this.options.root, this.options.cwd);
    return this.opened;
  }

  me(): Speaker {
    const { name } = this.seat();
    if (hasLeft(this.bus(), name)) join(this.bus(), name);
    return seatedSpeaker(this.bus(), name, "this session's seat", () => this.permission);
  }

  workspace(): Workspace {
    const bus = resultOrError(() => this.bus());
    return bus instanceof Error ? projectWorkspace(this.options.cwd) : workspaceOf(bus, this.options.cwd);
  }

  checkName(name: string): void {
    refuseRenamingRun(name);
    checkNameIsFree(this.bus(), this.seat(), name);
  }

  speakAs(name: string): void {
    this.occupy(moveSeat(this.bus(), this.seat(), name));
  }

  /** Whether mail will start a turn of the caller's, so that it need not poll. */
  willRing(): boolean {
    const seat = this.seatIfAny();
    if (!seat || this.isCalledBySubagent() || (seat.server && this.isGuest(seat))) return false;
    // Where nobody may be at the session, its host may exit with the turn.
    return !this.host?.doorbell?.sleeps && !whyNoRing(this.bus(), seat);
  }

  isCalledBySubagent(): boolean {
    return this.isSubagent || this.seatIfAny()?.subagent_called === true;
  }

  private seatIfAny(): Seat | undefined {
    const seat = resultOrError(() => this.seat());
    return seat instanceof Error ? undefined : seat;
  }

  /** Brackets a tool call, during which the doorbell is still. */
  async during<T>(meta: Fields | undefined, call: () => Promise<T>): Promise<T> {
    const { thread, root = thread, permission } = this.host?.callerOf?.(meta) ?? {};
    this.learn(thread, root);
    this.permission = permission ?? this.permission;
    if (permission && permission !== this.held?.permission)
      this.inBackground("MCP server", () => this.occupy(updateSeat(this.bus(), this.seat(), () => ({ permission }))));
    this.calls++;
    try {
      return await call();
    } finally {
      this.calls--;
    }
  }

  /** What a tool's result is to tell besides, as after a join, or where no hook will. */
  untold(): string | undefined {
    const { held, opened } = this;
    if (!held || !opened || !hasUntold(held)) return undefined;
    const text = resultOrError(() => takeUntold(opened, held));
    return text instanceof Error ? undefined : text;
  }

  /** Answers a hook that came as a tool call. No fault of ours reaches the host. */
  async hook(input: unknown, meta: Fields | undefined): Promise<string> {
    try {
      const event = this.host && readEvent(this.host, input);
      if (!this.host || !event) return "";
      this.learn(this.host.callerOf?.(meta).thread ?? event.session, event.session);
      if (event.follows && this.host.shared) this.vacateIfEarly();
      const isSubagent = event.isSubagent || this.isSubagent;
      const agent = this.isSubagent ? this.id : event.agent;
      if (!isSubagent) this.permission = event.permission ?? this.permission;
      const seat = this.isSubagent ? seatOfSession(this.bus(), event.session) : this.seat(event.follows);
      const reply = seat && (await respond(this.bus(), this.host, seat, { ...event, isSubagent, agent }));
      return reply ? JSON.stringify(reply) : "";
    } catch (error) {
      this.log(`${this.host?.id} hook`, error);
      return "";
    }
  }

  /** The server is stopping. A session whose host can start another server goes on. */
  close(): void {
    const { held, opened } = this;
    const endsWithUs = (seat: Seat): boolean => livesByServer(seat) && !this.isGuest(seat);
    if (held && opened && isStillThere(opened))
      this.inBackground("MCP server", () => endSession(opened, held, endsWithUs));
    this.occupy(undefined);
  }

  /** Gives up the seat while this process lives on. */
  end(): void {
    const { held } = this;
    if (held)
      this.inBackground("MCP server", () => {
        updateSeat(this.bus(), held, () => ({ status: "ended" }));
        endSession(this.bus(), held);
      });
    this.occupy(undefined);
  }

  /** What a server does for others while it idles. It never makes a deleted bus folder anew by itself. */
  private tidy(): void {
    if (!this.opened || !isStillThere(this.opened)) return;
    if (this.lostName(this.opened)) this.seat();
    // A run or a sandboxed command that meets a dead session's hold cannot end that session.
    endDeadHolders(this.opened);
  }

  private lostName(bus: Bus): string | undefined {
    return this.lastName && !findParticipant(bus, this.lastName) ? this.lastName : undefined;
  }

  private inBackground(source: string, action: () => unknown): void {
    try {
      action();
    } catch (error) {
      this.log(source, error);
    }
  }

  /** Hosts start us in folders with no bus, and for runs and subagents with no name. That is no failure. */
  private log(source: string, error: unknown): void {
    if (!["no_bus", "no_peer"].includes(explain(error).code))
      logFailure(source, error, { bus: this.opened?.root, who: this.lastName });
  }

  private learn(id: string | undefined, root: string | undefined): void {
    if (id === undefined) return;
    this.id = id;
    this.isSubagent = root !== undefined && root !== id;
    if (this.isSubagent) this.vacateIfEarly();
  }

  /** Gives up a seat that was taken before the session said that it needs none of its own. */
  private vacateIfEarly(): void {
    const { held } = this;
    if (!held || held.sessions.length > 0) return;
    this.inBackground("MCP server", () => vacateSeat(this.bus(), held));
    this.occupy(undefined);
  }

  private seat(follows = false): Seat {
    if (this.isSubagent) throw new BusError("no_peer", NOT_FOR_SUBAGENTS);
    const bus = this.bus();
    const current = this.held && refreshSeat(bus, this.held);
    const [peer, cwd] = [fixedName(this.options.peer), this.options.cwd];
    if (peer === undefined && isRun()) throw new BusError("no_peer", "This run has no name on the bus.");
    const isKnown = this.id === undefined || current?.sessions.includes(this.id) || this.isGuest(current);
    if (current && !hasEnded(current) && isKnown && !isPerson(bus, current.name)) return this.occupy(current);
    // Our presence may have gone with the seat.
    if (!current) this.occupy(undefined);

    const request = {
      ...describeThisSession(this.host, cwd, peer),
      lostName: this.lostName(bus),
      ...(this.preferred && { preferred: this.preferred }),
    };
    const seat = takeSeat(bus, { ...request, session: this.id, server: thisProcess(), held: current, follows });
    rememberBus(bus);
    const connection = { session: this.id, hostPid: request.process?.pid, hostArguments: request.hostArguments };
    const doorbell = isRun() || this.isGuest(seat) ? undefined : this.host?.doorbell;
    const callbacks = { isInCall: () => this.calls > 0, onSeat: (seen: Seat | undefined) => this.occupy(seen) };
    this.ringing?.abort();
    this.ringing = new AbortController();
    void keepRinging(
      bus,
      this.occupy(seat),
      doorbell,
      { ...connection, notify: this.notify },
      callbacks,
      this.ringing.signal,
    );
    return seat;
  }

  /** `--peer` named a participant that another session has. */
  private isGuest(seat: Seat | undefined): boolean {
    return seat !== undefined && seat.server?.pid !== process.pid;
  }

  private occupy<T extends Seat | undefined>(seat: T): T {
    if (seat?.name !== this.held?.name) {
      this.goOffline?.();
      this.goOffline = seat && goOnline(this.bus(), seat.name);
    }
    if (!seat) this.ringing?.abort();
    this.held = seat;
    this.lastName = seat?.name ?? this.lastName;
    return seat;
  }
}
