import {
  type AgentCapabilities,
  type AnyMessage,
  type ClientContext,
  client,
  type NewSessionResponse,
  RequestError,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import { BusError } from "../../errors.ts";
import { sleep } from "../../sleep.ts";
import { AcpCalls } from "./acp-calls.ts";
import type { AgentProcess, Driver, Harness, Outcome, Turn } from "./driver.ts";
import { framesOf, textOf, withoutResult } from "./frames.ts";
import { noteUnsupported } from "./options.ts";

/** What sets one ACP agent apart. */
interface AcpDialect {
  readonly args?: readonly string[];
  readonly env?: Record<string, string>;
  /** Puts right the usage in its prompt response. */
  fixUsage?(usage: PromptUsage): PromptUsage;
  /** It loads a conversation that it does not have without complaint, which shows only in the empty replay. */
  readonly loadsAnything?: boolean;
  /** The title of a shell call is the exact command, which it gives nowhere else. */
  readonly titleIsCommand?: boolean;
  /** Tells the CLI's own notices from the model's text. An error that nothing follows fails the turn. */
  noticeIn?(text: string): "status" | "error" | undefined;
  /** Takes the place of remembering the session. */
  onSession?(id: string): void;
  onUpdate?(update: SessionUpdate): void;
}

interface PromptUsage {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly totalTokens?: number;
  readonly thoughtTokens?: number;
  readonly cachedReadTokens?: number;
  readonly cachedWriteTokens?: number;
}

type Session = Pick<NewSessionResponse, "sessionId" | "configOptions">;

/** Updates can trail the prompt's response. */
const DRAIN_MS = 100;
const PROTOCOL_VERSION = 1;
const AUTH_REQUIRED = -32000;
const METHOD_NOT_FOUND = -32601;

export const driveAcp: Driver = (turn, harness) => driveAcpDialect(turn, harness, {});

export async function driveAcpDialect(turn: Turn, harness: Harness, dialect: AcpDialect): Promise<Outcome> {
  const agent = harness.launch(dialect.args ?? [], { env: dialect.env });
  const calls = new AcpCalls(turn, harness, dialect.titleIsCommand ?? false);
  // Loading a session replays its history.
  let prompted = false;
  let replayed = false;
  let lastError: string | undefined;
  const onUpdate = (update: SessionUpdate): void => {
    replayed ||= update.sessionUpdate === "user_message_chunk";
    if (!prompted) return;
    dialect.onUpdate?.(update);
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD")
      harness.spendUsdUpTo(update.cost.amount);
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") calls.update(update);
    if (update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk") {
      const type = update.sessionUpdate === "agent_message_chunk" ? "text" : "thinking";
      if (update.content.type !== "text") return;
      const { text } = update.content;
      const notice = type === "text" ? dialect.noticeIn?.(text) : undefined;
      if (notice !== "status") lastError = notice && text;
      if (notice === "status") harness.emit({ type: "status", text });
      else harness.stream(type, text);
    }
  };
  const converse = async (peer: ClientContext): Promise<Outcome> => {
    const hello = await peer.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    if (hello.protocolVersion !== PROTOCOL_VERSION) {
      const error = `The agent speaks version ${hello.protocolVersion} of ACP, and agent-bus speaks ${PROTOCOL_VERSION}. Upgrade the older of the two.`;
      return { error, cause: "cannot_start" };
    }
    const resumeBy = resumeMethod(hello.agentCapabilities);
    if (turn.conversation && !resumeBy) return { error: "This agent resumes none.", cannotResume: true };
    const session = await openSession(peer, turn, resumeBy).catch((error) => {
      if (turn.conversation && error instanceof RequestError && error.code !== AUTH_REQUIRED) return error;
      throw error;
    });
    if (session instanceof RequestError) return { error: describe(session), cannotResume: true };
    const { sessionId } = session;
    if (dialect.onSession) dialect.onSession(sessionId);
    else harness.remember(sessionId);
    await configure(peer, session, turn, harness);
    harness.onCancel(() => peer.notify("session/cancel", { sessionId }));
    // The replay may trail the response too.
    if (turn.conversation) await sleep(DRAIN_MS);
    if (turn.conversation && dialect.loadsAnything && !replayed) return { error: "It was empty.", cannotResume: true };
    prompted = true;
    const response = await peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text: turn.prompt }] });
    const usage = (response as { usage?: PromptUsage }).usage ?? {};
    spend(harness, dialect.fixUsage?.(usage) ?? usage);
    // Some agents end the turn as cancelled when a tool is refused.
    const finished = response.stopReason === "end_turn" || (response.stopReason === "cancelled" && calls.refusedAny);
    const outcome = finished ? { error: lastError } : { error: `The agent stopped early: ${response.stopReason}.` };
    harness.conclude(outcome);
    await sleep(DRAIN_MS);
    return outcome;
  };
  let conversing: Promise<Outcome> | undefined;
  try {
    return await client({ name: "agent-bus" })
      .onRequest("session/request_permission", ({ params, signal }) => calls.decide(params, signal))
      .onNotification("session/update", ({ params }) => onUpdate(params.update))
      .connectWith(streamOf(agent, harness), (peer) => {
        conversing = converse(peer);
        return conversing;
      })
      // An agent may close the connection straight after its response, which still counts.
      .catch((error) => conversing ?? Promise.reject(error));
  } catch (error) {
    if (error instanceof RequestError) return { error: describe(error) };
    if (error instanceof BusError) throw error;
    const exit = await Promise.race([agent.exit, sleep(1_000)]);
    return exit ? withoutResult(exit) : { error: String(error) };
  } finally {
    agent.end();
  }
}

function streamOf(agent: AgentProcess, harness: Harness) {
  const frames = framesOf<AnyMessage>(agent, harness);
  return {
    writable: new WritableStream<AnyMessage>({ write: (message) => agent.write(`${JSON.stringify(message)}\n`) }),
    readable: new ReadableStream<AnyMessage>({
      async pull(controller) {
        const { done, value } = await frames.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
    }),
  };
}

function resumeMethod(capabilities: AgentCapabilities | undefined): string | undefined {
  if (capabilities?.loadSession) return "session/load";
  return capabilities?.sessionCapabilities?.resume ? "session/resume" : undefined;
}

async function openSession(peer: ClientContext, turn: Turn, resumeBy: string | undefined): Promise<Session> {
  const { cwd, conversation, mcpServers: servers } = turn;
  const mcpServers = servers.map(({ name, command, args, env }) => ({
    name,
    command,
    args: [...args],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
  }));
  if (!conversation || !resumeBy) return peer.request("session/new", { cwd, mcpServers });
  const loaded = await peer.request<Partial<Session> | undefined>(resumeBy, {
    sessionId: conversation,
    cwd,
    mcpServers,
  });
  return { sessionId: conversation, configOptions: loaded?.configOptions };
}

async function configure(
  peer: ClientContext,
  session: Session,
  { model, effort }: Turn,
  harness: Harness,
): Promise<void> {
  const { sessionId } = session;
  let options = session.configOptions;
  const set = async (category: string, value: string): Promise<boolean> => {
    const configId = options?.find((option) => option.category === category)?.id;
    if (!configId) return false;
    options = (await peer.request("session/set_config_option", { sessionId, configId, value })).configOptions;
    return true;
  };
  // The model goes first, since it decides which efforts there are.
  if (model && !(await set("model", model))) {
    // Older agents have this method, which is in no stable version of the protocol.
    await peer.request("session/set_model", { sessionId, modelId: model }).catch((error) => {
      if (!(error instanceof RequestError && error.code === METHOD_NOT_FOUND)) throw error;
      noteUnsupported(harness, "a model");
    });
  }
  if (effort && !(await set("thought_level", effort))) noteUnsupported(harness, "an effort");
}

/** Agents disagree on whether input includes the cache and output includes thought. Their total tells which. */
function spend(harness: Harness, usage: PromptUsage): void {
  const { inputTokens = 0, outputTokens = 0, thoughtTokens = 0, cachedReadTokens = 0, cachedWriteTokens = 0 } = usage;
  const cached = cachedReadTokens + cachedWriteTokens;
  const rest = (usage.totalTokens ?? inputTokens + outputTokens + cached) - inputTokens - outputTokens;
  const thoughtApart = rest === thoughtTokens || rest === thoughtTokens + cached;
  const cacheApart = rest - (thoughtApart ? thoughtTokens : 0) >= cached;
  harness.spend({
    inputTokens: cacheApart ? inputTokens : inputTokens - cached,
    outputTokens: thoughtApart ? outputTokens + thoughtTokens : outputTokens,
    cacheReadTokens: cachedReadTokens,
    cacheWriteTokens: cachedWriteTokens,
    reasoningTokens: thoughtTokens,
  });
}

function describe({ code, message, data }: RequestError): string {
  const kind = code === AUTH_REQUIRED ? "authentication required" : `code ${code}`;
  return `${message} (${kind}) ${textOf(data)}`;
}
