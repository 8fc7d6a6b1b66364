import { gunzipSync } from "node:zlib";
import { geminiDocument, type Reply, WIRES, type Wire } from "./wire.ts";

export interface ModelRequest {
  readonly wire: Wire;
  readonly model: string;
  /** The whole body as JSON text: search it for whatever should have reached the model. */
  readonly text: string;
  readonly body: Body;
  /** The names of the tools on offer. */
  readonly tools: string[];
}

interface Tool {
  readonly name?: string;
  readonly function?: { readonly name: string };
  readonly functionDeclarations?: { readonly name: string }[];
}

interface Body {
  readonly model?: string;
  readonly tools?: Tool[];
  readonly text?: { readonly format?: unknown };
}

/** A function may look at the request, and may take its time. */
export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** A scripted model on loopback that speaks the Anthropic, OpenAI Responses, chat completions and Gemini formats. */
export class ScriptedModel {
  /** The agent's own requests, oldest first. Side requests, such as for a title, are answered but not listed. */
  readonly requests: ModelRequest[] = [];
  /** Answers once the steps of `script` are used up. */
  otherwise: Step = { text: "Done." };
  private steps: Step[] = [];
  private served = 0;
  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (request) => this.answer(request),
  });
  readonly url = `http://127.0.0.1:${this.server.port}`;

  /** Sets the next replies, one for each request. */
  script(...steps: Step[]): void {
    this.steps = steps;
  }

  stop(): void {
    void this.server.stop(true);
  }

  private async answer(http: Request): Promise<Response> {
    const path = new URL(http.url).pathname;
    if (/count_?tokens$/i.test(path)) return Response.json({ input_tokens: 1, totalTokens: 1 });
    const wire = (Object.keys(WIRES) as Wire[]).find((name) => WIRES[name].path.test(path));
    if (!wire || http.method !== "POST") return Response.json({}, { status: 404 });
    const request = await parse(wire, http);
    const isSide = wire === "responses" ? request.body.text?.format : request.tools.length === 0;
    const reply = isSide ? { text: '{"title":"Scripted"}' } : await this.next(request);
    if (reply.status) return failure(reply.status);
    if (path.endsWith(":generateContent")) return Response.json(geminiDocument(reply));
    const events = WIRES[wire].stream(reply, ++this.served, request.model);
    return new Response(events, { headers: { "content-type": "text/event-stream" } });
  }

  private async next(request: ModelRequest): Promise<Reply> {
    this.requests.push(request);
    const step = this.steps.shift() ?? this.otherwise;
    return typeof step === "function" ? step(request) : step;
  }
}

async function parse(wire: Wire, http: Request): Promise<ModelRequest> {
  const bytes = Buffer.from(await http.arrayBuffer());
  const text = (http.headers.get("content-encoding") === "gzip" ? gunzipSync(bytes) : bytes).toString();
  const body: Body = JSON.parse(text);
  const tools = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
  const model = body.model ?? /models\/([^:]+):/.exec(http.url)?.[1] ?? "";
  return { wire, model, text, body, tools: tools.flatMap((tool) => tool.name ?? []) };
}

function failure(status: number): Response {
  const type = status === 401 ? "authentication_error" : "api_error";
  const message = status === 401 ? "Incorrect API key provided" : `Scripted failure ${status}`;
  return Response.json({ type: "error", error: { type, message, code: status } }, { status });
}

/** A step that runs `command` with whichever shell tool the CLI offers. */
export function shell(command: string): (request: ModelRequest) => Reply {
  return ({ wire, tools }) => {
    if (wire === "responses") return codexCall("exec_command", { cmd: command, yield_time_ms: 30_000 });
    const tool = tools.find((name) => /^(bash|exec|run_shell_command)$/i.test(name));
    if (!tool) return { text: "No shell tool is on offer." };
    return { tool, input: tool === "exec" ? { command } : { command, description: "Scripted command" } };
  };
}

/** A step that writes a new file with the CLI's own edit tool. `path` is absolute. */
export function writeFile(path: string, content: string): (request: ModelRequest) => Reply {
  return ({ wire, tools, text }) => {
    const patch = `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch`;
    if (wire === "responses") return codexCall("apply_patch", patch);
    if (tools.includes("create")) return { tool: "create", input: { path, file_text: content } };
    const tool = tools.find((name) => /^write(_file)?$/i.test(name));
    if (!tool) return { text: "No write tool is on offer." };
    const key = ["filePath", "file_path"].find((name) => text.includes(`"${name}":{`)) ?? "path";
    return { tool, input: { [key]: path, content } };
  };
}

/** A step that calls `tool` of the MCP server `server`, under the name that the CLI gives it. */
export function mcpCall(server: string, tool: string, input: object = {}): (request: ModelRequest) => Reply {
  return ({ wire, tools }) => {
    if (wire === "responses") return codexCall(`mcp__${server.replaceAll("-", "_")}__${tool}`, input);
    // OpenClaw keeps MCP tools behind a catalogue.
    if (tools.includes("tool_call") && !tools.includes("run_shell_command"))
      return { tool: "tool_call", input: { id: `${server}__${tool}`, args: input } };
    const pattern = new RegExp(`^(mcp_+)?${server.replaceAll("-", ".")}[_-]+${tool}$`);
    return { tool: tools.find((name) => pattern.test(name)) ?? `mcp__${server}__${tool}`, input };
  };
}

// Codex's default model calls every tool from JavaScript.
function codexCall(tool: string, input: unknown): Reply {
  return { tool: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` };
}
