import { EventSourceParserStream } from "eventsource-parser/stream";
import { parseJson } from "../../disk/text.ts";
import { BusError } from "../../errors.ts";
import type { Driver, Harness, Outcome, Turn } from "../../runs/drivers/driver.ts";
import { textOf } from "../../runs/drivers/frames.ts";
import { noteUnsupported } from "../../runs/drivers/options.ts";
import { foreignFolders } from "../../runs/drivers/user-settings.ts";
import { REFUSAL, rulesFor, type Tokens, usageOf } from "./rules.ts";
import { configsIn, loadsFolder, refuseToLoad } from "./trust.ts";

interface Part {
  readonly id: string;
  readonly type: string;
  readonly text?: string;
  readonly time?: { readonly end?: number };
  readonly tool?: string;
  readonly callID?: string;
  readonly state?: {
    readonly status: string;
    readonly input?: unknown;
    readonly output?: string;
    readonly error?: string;
  };
  readonly tokens?: Tokens;
  readonly cost?: number;
}

interface ServerEvent {
  readonly type: string;
  readonly properties?: {
    readonly id?: string;
    readonly sessionID?: string;
    readonly part?: Part;
    readonly info?: { readonly parentID?: string };
    readonly error?: {
      readonly name: string;
      readonly data?: { readonly message?: string; readonly statusCode?: number };
    };
  };
}

type Call = (method: string, path: string, body?: object) => Promise<Response>;

const DEFAULT_URL = "http://127.0.0.1:4096";

/** Sends the turn to a running `opencode serve`. */
export const driveOpenCodeServer: Driver = async (turn, harness) => {
  await checkFolder(turn, caller(turn, harness));
  const call = caller(turn, harness, turn.cwd);
  if (turn.mcpServers.length > 0) noteUnsupported(harness, "MCP servers in connect mode");
  const permission = Object.entries(rulesFor(turn)).flatMap(([tool, patterns]) =>
    Object.entries(patterns).map(([pattern, action]) => ({ permission: tool, pattern, action })),
  );
  const opened = turn.conversation
    ? await call("GET", `/session/${encodeURIComponent(turn.conversation)}`)
    : await call("POST", "/session", { permission });
  if (!opened.ok) return { error: await opened.text(), cannotResume: opened.status === 404 };
  const { id } = (await opened.json()) as { id: string };
  harness.remember(id);
  const events = await call("GET", "/event");
  const [providerID, ...modelID] = turn.model?.split("/") ?? [];
  const model = providerID && { providerID, modelID: modelID.join("/") };
  const parts = [{ type: "text", text: turn.prompt }];
  harness.onCancel(() => call("POST", `/session/${id}/abort`));
  const accepted = await call("POST", `/session/${id}/prompt_async`, { parts, model, variant: turn.effort });
  if (!accepted.ok || !events.body) return { error: `OpenCode refused the prompt: ${await accepted.text()}` };
  return follow(events.body, id, turn, harness, call);
};

function caller({ url = DEFAULT_URL }: Turn, { env }: Harness, directory?: string): Call {
  const { OPENCODE_SERVER_USERNAME: user = "opencode", OPENCODE_SERVER_PASSWORD: password } = env;
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (password) headers.authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  const query = directory ? `?directory=${encodeURIComponent(directory)}` : "";
  const unavailable = (problem: string): BusError => new BusError("agent_unavailable", `OpenCode at ${url} ${problem}`);
  return async (method, path, body) => {
    const request = { method, headers, body: body && JSON.stringify(body) };
    const response = await fetch(url.replace(/\/$/, "") + path + query, request).catch(() => {
      throw unavailable('does not answer. Run opencode serve, set agents.overrides.opencode.url, or use mode "spawn".');
    });
    if (response.status === 401) throw unavailable("wants its password. Set OPENCODE_SERVER_PASSWORD.");
    return response;
  };
}

/** The server loads the config of any folder that it is pointed at. That of its own folder is loaded already. */
async function checkFolder(turn: Turn, call: Call): Promise<void> {
  if (loadsFolder(turn)) return;
  const { directory } = (await (await call("GET", "/path")).json()) as { directory: string };
  const loaded = foreignFolders(directory);
  const [config] = foreignFolders(turn.cwd)
    .filter((folder) => !loaded.includes(folder))
    .flatMap(configsIn);
  if (config) throw refuseToLoad(config, turn);
}

async function follow(
  body: ReadableStream<BufferSource>,
  id: string,
  turn: Turn,
  harness: Harness,
  call: Call,
): Promise<Outcome> {
  const sessions = new Set([id]);
  const seen = new Set<string>();
  const isNew = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
  let error: string | undefined;
  for await (const { data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())) {
    const { type, properties = {} } = (parseJson(data) ?? {}) as ServerEvent;
    const { sessionID = "", part, info } = properties;
    if (type === "session.created" && sessions.has(info?.parentID ?? "")) sessions.add(sessionID);
    if (!sessions.has(sessionID)) continue;
    if (part) emitPart(harness, part, isNew);
    if (type === "permission.asked") {
      await call("POST", `/permission/${properties.id}/reply`, {
        reply: turn.permission === "full" ? "once" : "reject",
      });
    }
    if (sessionID !== id) continue;
    if (type === "session.error") {
      const { name, data } = properties.error ?? {};
      error = [name, data?.statusCode, data?.message].filter(Boolean).join(" ");
    }
    if (type === "session.idle") return { error };
  }
  return { error: error ?? "The OpenCode server closed the connection before the turn ended.", crashed: true };
}

/** A part comes again each time that it changes. */
function emitPart(
  harness: Harness,
  { id, type, text, time, tool, callID, state, tokens, cost }: Part,
  isNew: (key: string) => boolean,
): void {
  if (text && time?.end && isNew(id)) harness.emit({ type: type === "reasoning" ? "thinking" : "text", text });
  if (tokens && isNew(id)) {
    harness.spend(usageOf(tokens));
    harness.spendUsd(cost);
  }
  if (!state || state.status === "pending") return;
  if (isNew(id)) harness.emit({ type: "tool_use", tool, callId: callID, text: textOf(state.input) });
  if (state.status === "running" || !isNew(`${id} ended`)) return;
  const result = state.output ?? state.error ?? "";
  harness.emit({ type: "tool_result", callId: callID, text: result, isError: state.status === "error" || undefined });
  if (REFUSAL.test(result.slice(0, 200))) harness.denied(result);
}
