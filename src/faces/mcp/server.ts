import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  InitializeRequestSchema,
  type JSONRPCMessage,
  LATEST_PROTOCOL_VERSION,
  ListToolsRequestSchema,
  type ListToolsResult,
  McpError,
  type RequestId,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { Written } from "../../bus/mail/claims.ts";
import { logIfFails } from "../../config/failure-log.ts";
import { parseJson } from "../../disk/text.ts";
import { lineSplitter } from "../../line-splitter.ts";
import type { Context } from "../../operations/operation.ts";
import { type Fields, HOOK_TOOL, type Host } from "../../sessions/host.ts";
import type { ServedSessions } from "../../sessions/served-session.ts";
import { sleep } from "../../sleep.ts";
import { interruption, STDOUT, writeAll } from "../../system/stdio.ts";
import { didYouMean, quote } from "../../text.ts";
import { loadHosts } from "../../vendors/table.ts";
import { VERSION } from "../../version.ts";
import { callTool } from "./call.ts";
import { instructionsFor, type Toolset } from "./toolsets.ts";

/** Room for a 10 MiB body in which every byte needs a six-character JSON escape. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;

/** The smallest host limit that we know of is 35,000 characters, and a page has some framing. */
const PAGE_SIZE = 20_000;
const PROGRESS_EVERY_MS = 5_000;
const PARTING_MS = 500;
/** From MCP 2026-07-28 on there is no handshake, and a client names itself in the `_meta` of each request. */
const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";

type AfterOutput = (written: Written) => void;

/** Stdio, with what the SDK's own transport does not tell: whether a reply really got out. */
class Stdio implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];
  private readonly callbacks = new Map<RequestId, AfterOutput>();
  private readonly hangUp: () => void;

  constructor(hangUp: () => void) {
    this.hangUp = hangUp;
  }

  async start(): Promise<void> {
    const receive = lineSplitter(MAX_LINE_BYTES, (line) => {
      if (line?.trim() === "") return;
      const message = parseJson(line?.trim());
      if (typeof message === "object" && message !== null) return this.onmessage?.(message as JSONRPCMessage);
      const error = {
        code: ErrorCode.ParseError,
        message: line === undefined ? "The request is larger than 64 MiB." : "The line is not JSON.",
      };
      void this.send({ jsonrpc: "2.0", error });
    });
    process.stdin.on("data", receive).on("error", this.hangUp);
    process.stdin.on("end", () => {
      receive();
      this.hangUp();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    let written: Written = "some";
    try {
      writeAll(STDOUT, `${JSON.stringify(message)}\n`);
      written = "all";
    } catch {
      this.hangUp();
    }
    if (!("method" in message) && message.id !== undefined) this.finish(message.id, written);
  }

  async close(): Promise<void> {
    for (const id of this.callbacks.keys()) this.finish(id, "none");
    this.onclose?.();
  }

  afterReply(id: RequestId, finish: AfterOutput): void {
    this.callbacks.set(id, finish);
  }

  finish(id: RequestId, written: Written): void {
    const finish = this.callbacks.get(id);
    this.callbacks.delete(id);
    finish?.(written);
  }
}

/** Serves until the host closes stdin or ends us, then exits the process. */
export async function serve(toolsets: readonly Toolset[], sessions: ServedSessions): Promise<void> {
  const tools = new Map(toolsets.flatMap(({ tools }) => tools.map((tool) => [tool.name, tool] as const)));
  const hosts = await loadHosts();
  const declared = hosts.flatMap(({ capability }) => (capability ? [[capability, {}]] : []));
  const capabilities = { tools: {}, experimental: Object.fromEntries(declared) };
  const serverInfo = { name: "agent-bus", version: VERSION };
  const server = new Server(serverInfo, { capabilities });
  const parting = new AbortController();
  const calls = new Set<Promise<unknown>>();
  let listing: Promise<ListToolsResult> | undefined;
  const stdio = new Stdio(() => parting.abort());
  interruption().addEventListener("abort", () => parting.abort());

  sessions.notify = (method, params) => server.notification({ method, params });
  let host: Host | undefined;
  const hostCalled = (name: unknown): Host | undefined => hosts.find(({ client }) => client === name);
  // The SDK's own reply has the same instructions for every client.
  server.setRequestHandler(InitializeRequestSchema, ({ params: { protocolVersion: wanted, clientInfo } }) => {
    host = hostCalled(clientInfo.name);
    const protocolVersion = SUPPORTED_PROTOCOL_VERSIONS.includes(wanted) ? wanted : LATEST_PROTOCOL_VERSION;
    return { protocolVersion, capabilities, serverInfo, instructions: instructionsFor(toolsets, host) };
  });
  let isOpen = false;
  const open = (meta?: Fields): void => {
    if (isOpen) return;
    isOpen = true;
    host ??= hostCalled((meta?.[CLIENT_INFO] as Fields | undefined)?.name);
    sessions.open?.(host);
  };
  server.oninitialized = () => open();
  server.fallbackRequestHandler = async ({ method, params }) => {
    const result = sessions.answer?.(method, params);
    if (!result) throw new McpError(ErrorCode.MethodNotFound, "Method not found");
    return result;
  };
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    if (params?._meta?.[CLIENT_INFO]) open(params._meta);
    listing ??= import("./listing.ts").then(({ listTool }) => ({ tools: [...tools.values()].map(listTool) }));
    return listing;
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    open(params._meta);
    if (params.name === HOOK_TOOL)
      return { content: [{ type: "text", text: await sessions.hook(params.arguments, params._meta) }] };
    const tool = tools.get(params.name);
    if (!tool)
      throw new McpError(
        ErrorCode.InvalidParams,
        `No tool ${quote(params.name)}.${didYouMean(params.name, tools.keys())}`,
      );
    const session = sessions.of(params._meta);
    const callbacks: AfterOutput[] = [];
    const finish: AfterOutput = (written) => {
      for (const each of callbacks.splice(0)) logIfFails("MCP server", () => each(written));
    };
    const progressToken = params._meta?.progressToken;
    let ticker: ReturnType<typeof setInterval> | undefined;
    let progress = 0;
    const context: Context = {
      ...session.options,
      caller: () => "tool",
      startsWakes: true,
      waitEndsOn: ["notice", "ask"],
      waits: { ...host?.waits, willRing: () => session.willRing(), isSubagent: () => session.isCalledBySubagent() },
      workspace: () => session.workspace(),
      json: true,
      pageSize: PAGE_SIZE,
      get signal() {
        return AbortSignal.any([extra.signal, parting.signal]);
      },
      permission: () => session.permission,
      bus: () => session.bus(),
      me: () => session.me(),
      checkName: (name) => session.checkName(name),
      speakAs(name) {
        session.speakAs(name);
        return [];
      },
      afterOutput: (each) => callbacks.push(each),
      emit() {},
      progress(message) {
        if (progressToken === undefined) return;
        const notify = (): void =>
          void extra.sendNotification({
            method: "notifications/progress",
            params: { progressToken, progress: ++progress, message },
          });
        clearInterval(ticker);
        ticker = setInterval(notify, PROGRESS_EVERY_MS);
        notify();
      },
    };
    const call = session.during(params._meta, () => callTool(tool, params.arguments, context));
    calls.add(call);
    const result = await call;
    calls.delete(call);
    clearInterval(ticker);
    const untold = extra.signal.aborted ? undefined : session.untold();
    // The SDK sends no reply to a cancelled call, and an error reply contains no mail.
    if (extra.signal.aborted || result.isError) finish("none");
    else if (callbacks.length > 0) {
      stdio.afterReply(extra.requestId, finish);
      extra.signal.addEventListener("abort", () => stdio.finish(extra.requestId, "none"));
    }
    return untold ? { ...result, content: [...result.content, { type: "text", text: untold }] } : result;
  });

  const parted = new Promise((resolve) => parting.signal.addEventListener("abort", resolve));
  await server.connect(stdio);
  await parted;
  // Calls that do not block still get their replies, for a script that pipes in its requests and closes.
  await sleep(5);
  await listing;
  await Promise.race([Promise.all(calls), sleep(PARTING_MS)]);
  await sleep(0);
  await server.close();
  logIfFails("MCP server", () => sessions.close());
  process.exit(0);
}
