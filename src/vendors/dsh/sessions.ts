import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as v from "valibot";
import type { Bus } from "../../bus/layout.ts";
import { createBus, findBus } from "../../config/which-bus.ts";
import { BusError, bestEffort, resultOrError } from "../../errors.ts";
import { readEvent } from "../../sessions/hooks/event.ts";
import { refuse } from "../../sessions/hooks/respond.ts";
import type { Fields, HostConnection } from "../../sessions/host.ts";
import { liveSeat } from "../../sessions/presence.ts";
import { seatOfSession, updateSeat } from "../../sessions/seats/seats.ts";
import { ServedSession, type ServedSessions } from "../../sessions/served-session.ts";
import { environmentName, fixedName, isRun } from "../../sessions/speaker.ts";
import { stateFolder } from "../../system/user-folders.ts";
import { host as dsh, permissionOfMode } from "./host.ts";
import { busOf, candidatesOf, currentName, type DshWorkspace, firstName, isOnBus } from "./members.ts";

const CallerSchema = v.object({
  session: v.string(),
  cwd: v.string(),
  mode: v.optional(v.string()),
  subagent: v.boolean(),
  web: v.boolean(),
});
const WorkspacesSchema = v.object({
  workspaces: v.array(v.object({ path: v.string(), title: v.string(), sessions: v.array(v.string()) })),
});
const PanelSchema = v.object({
  folder: v.string(),
  sessions: v.array(v.object({ id: v.string(), title: v.string() })),
  init: v.boolean(),
});

/** A panel needs a bus and joins it. The settings are the user's own, so they get an empty one that is no project's. */
function settingsBus(): Bus {
  const folder = join(stateFolder(), "dsh-settings");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return createBus(folder).bus;
}

export const DSH_INSTRUCTIONS =
  "You join the bus with your first call of one of its tools, or when the user adds you to a group. What you say in this " +
  "conversation does not reach the bus: when a person writes to you or to a group of yours there, reply with announce.";

/** A headless DSH has one session, which its environment may name. The sessions of a web DSH all inherit the same. */
function givenName({ web }: v.InferOutput<typeof CallerSchema>): string | undefined {
  return web ? undefined : environmentName();
}

/** Whom the server of the DSH plugin speaks for: every call names its session. */
export class DshSessions implements ServedSessions {
  notify: HostConnection["notify"] = async () => {};
  private readonly root: string | undefined;
  private readonly onBus: (bus: Bus) => unknown;
  private readonly sessions = new Map<string, ServedSession>();
  private workspaces: readonly DshWorkspace[] = [];

  /** `onBus` is called for the bus of each workspace that DSH lists. */
  constructor(root: string | undefined, onBus: (bus: Bus) => unknown) {
    this.root = root;
    this.onBus = onBus;
  }

  of(meta: Fields | undefined): ServedSession {
    if (!v.is(CallerSchema, meta?.dsh)) throw new BusError("no_peer", "Only a DSH session can call this tool.");
    const { session: id, cwd, mode, subagent } = meta.dsh;
    const session = subagent ? this.create(id, cwd, true) : this.session(id, cwd, givenName(meta.dsh));
    session.permission = permissionOfMode(mode);
    return session;
  }

  async hook(input: unknown, meta: Fields | undefined): Promise<string> {
    if (!v.is(CallerSchema, meta?.dsh)) return "";
    const { session: id, cwd, mode, subagent } = meta.dsh;
    const fields = { ...(input as Fields), session_id: id, cwd, mode, agent_id: subagent ? "subagent" : "" };
    const [bus, event] = [busOf(this.root, cwd), readEvent(dsh, fields)];
    if (!bus || !event) return "";
    // Without a seat, a command would speak under the folder's name and read that one's mail.
    const needsSeat = /\bagent-bus\b/.test(String(event.toolInput.command)) || givenName(meta.dsh) !== undefined;
    const hasJoined = this.sessions.get(id)?.isSeated || resultOrError(() => isOnBus(bus, id)) === true;
    if (!isRun() && (needsSeat || hasJoined)) return this.session(id, cwd, givenName(meta.dsh)).hook(fields, undefined);
    const name = fixedName(undefined) ?? firstName(id);
    const refusal = await refuse(bus, dsh, name, event).catch(() => undefined);
    return refusal ? JSON.stringify(refusal) : "";
  }

  answer(method: string, params: unknown): Fields | undefined {
    if (method === "dsh/workspaces") void this.seatMembers(v.parse(WorkspacesSchema, params).workspaces);
    else if (method === "dsh/panel") return this.describePanel(v.parse(PanelSchema, params));
    else if (method === "dsh/settings") return { root: settingsBus().root };
    else if (method === "dsh/unreachable")
      this.markUnreachable(v.parse(v.object({ session: v.string() }), params).session);
    else return undefined;
    return {};
  }

  close(): void {
    for (const session of this.sessions.values()) bestEffort(() => session.close());
  }

  /** A member has its seat, and so its doorbell, for as long as DSH lists it, whether or not it has been opened. */
  private async seatMembers(workspaces: readonly DshWorkspace[]): Promise<void> {
    const listed = new Set(workspaces.flatMap(({ sessions }) => sessions));
    for (const id of this.workspaces.flatMap(({ sessions }) => sessions)) {
      if (listed.has(id)) continue;
      bestEffort(() => this.sessions.get(id)?.end());
      this.sessions.delete(id);
    }
    this.workspaces = workspaces;
    for (const { path, sessions } of workspaces) {
      const bus = busOf(this.root, path);
      if (!bus) continue;
      this.onBus(bus);
      for (const id of sessions) {
        if (this.sessions.get(id)?.isSeated || resultOrError(() => this.seatMember(bus, id, path)) !== true) continue;
        // Hundreds take seconds, in which calls must be answered and a newer list may come.
        await setImmediate();
        if (this.workspaces !== workspaces) return;
      }
    }
  }

  private seatMember(bus: Bus, id: string, cwd: string): boolean {
    // Another DSH on the same home may have it.
    if (!isOnBus(bus, id) || liveSeat(bus, currentName(bus, id))) return false;
    this.session(id, cwd).me();
    return true;
  }

  private describePanel({ folder, sessions, init }: v.InferOutput<typeof PanelSchema>): Fields {
    if (!this.workspaces.some(({ path }) => path === folder)) return {};
    const bus = findBus(this.root, folder) ?? (init ? createBus(folder).bus : undefined);
    if (!bus) return {};
    const workspaces = this.workspaces.filter(({ path }) => busOf(this.root, path)?.root === bus.root);
    return { root: bus.root, candidates: candidatesOf(bus, workspaces, sessions) };
  }

  private markUnreachable(id: string): void {
    const bus = this.sessions.get(id)?.bus();
    const seat = bus && seatOfSession(bus, id);
    if (seat) updateSeat(bus, seat, () => ({ doorbell: "failed" }));
  }

  private session(id: string, cwd: string, name?: string): ServedSession {
    const session = this.sessions.get(id) ?? this.create(id, cwd, false, name);
    this.sessions.set(id, session);
    return session;
  }

  private create(id: string, cwd: string, isSubagent: boolean, preferred = firstName(id)): ServedSession {
    const session = new ServedSession(
      { cwd, root: this.root, peer: undefined },
      { host: dsh, id, preferred, isSubagent },
    );
    session.notify = (method, params) => this.notify(method, { ...params, cwd });
    return session;
  }
}
