// The part of DSH's plugin API that we use. Only the type checker reads this file.
export interface Message {
  readonly id: string;
  readonly role: "user";
  readonly content: readonly { readonly type: string; readonly text?: string }[];
  readonly source: { readonly kind: string; readonly form?: "notice"; readonly summary?: string };
}

export interface Agent {
  readonly id: string;
  readonly session: { readonly header: { cwd?: string; origin?: "subagent"; parentSession?: string } };
  followup(message: Message): void;
  steer(message: Message): void;
}

export interface Execution {
  readonly name: string;
  readonly arguments: unknown;
  readonly agent?: Agent;
  readonly signal: AbortSignal;
}

type Step = { kind: "reject" } | { kind: "enter"; messages: readonly Message[] };
type Outcome<T> = { ok: true; value: T } | { ok: false; error: { message: string } };
export interface CommandResult {
  readonly kind: "success" | "error";
  readonly text?: string;
}

interface Events {
  "agent/created"(): void;
  "agent/status"(event: { agent: Agent; status: "idle" | "running" }): void;
  "agent/pre-step"(
    event: { agent: Agent; messages: Message[]; step: number },
    next: () => Promise<Step>,
  ): Promise<Step>;
  "agent/turn-stopping"(event: { agent: Agent }): Promise<void>;
  "tools/pre-execute"(call: Execution, next: () => Promise<object>): Promise<object>;
}

interface Services {
  agents: { get(id: string): Agent | undefined; list(): Agent[] };
  tools: { get(name: string): unknown; register(tool: object): void };
  systemPrompt: { section(section: { name: string; order: number; text: string }): void };
  commands: { register(command: object): void };
  launchEnvironment: { getFrom(name: string, layers: string[]): { value: string } | undefined };
  sandboxPolicy: { resolve(request: { session: Agent["session"] }): { mode: string } };
  workspaceRegistry: { list(): { path: string; title: string; sessionIds: string[] }[]; archivedSessionIds: string[] };
  connection: {
    rpc: {
      handle(
        channel: string,
        handler: (endpoint: string, request: PanelRequest) => Promise<Outcome<PanelReply>>,
        options: { authority: "loopback" },
      ): void;
    };
  };
  apiProxy: { sessions: { create(request: object): Promise<{ result: Outcome<unknown> }> } };
  /** In releases after 0.1.0. */
  sessionController: { resolveAgent(id: string): Promise<unknown> };
}

export interface Context extends Services {
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  inject(names: (keyof Services)[], use: (context: Context) => void): void;
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): void;
  effect(start: () => () => void): void;
}

/** What the page asks of the host half. */
export interface PanelRequest {
  readonly origin: string;
  /** The workspace whose bus is wanted. The settings need none. */
  readonly folder: string;
  /** The sessions that the sidebar lists, newest first. */
  readonly sessions: readonly { id: string; title: string }[];
}

export interface PanelReply {
  readonly url?: string;
  readonly problem?: string;
  readonly noBus?: boolean;
}

export interface Lists {
  useSessions<T>(
    select: (state: {
      current?: string;
      byId: Record<string, { id: string; displayTitle: string; blank: boolean; updatedAt: number }>;
    }) => T,
  ): T;
  useWorkspaces<T>(
    select: (state: {
      items: readonly { workspaceId: string; path: string; title: string; sessionIds: string[] }[];
      recentWorkspaceId?: string;
    }) => T,
  ): T;
}

export interface React {
  createElement(type: unknown, props?: object | null, ...children: unknown[]): unknown;
  useState<T>(first: T): [T, (next: T) => void];
  useEffect(effect: () => (() => void) | undefined, inputs: unknown[]): void;
  useSyncExternalStore<T>(subscribe: (listener: () => void) => () => void, read: () => T): T;
}

export interface PageContext {
  slots: { inject(name: string, mount: () => unknown): void; register(place: object, component: unknown): unknown };
  connection: { rpc: { call(channel: string, endpoint: string, request: PanelRequest): Promise<Outcome<PanelReply>> } };
  on(name: "command/executed", listener: (session: string, name: string, result: CommandResult) => void): void;
  effect(start: () => () => void): void;
}

export interface ModuleLoader {
  load(module: { id: string; factory(require: (name: "react") => React): object }): void;
}
