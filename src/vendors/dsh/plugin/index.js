// The half of the plugin that runs in DSH's process. It only forwards: agent-bus decides everything.
/** @import { CommandResult, Context, Execution } from "./api.ts" */
/** @typedef {{ name: string, description: string, inputSchema: object }} Tool */
import { servePanels } from "./panels.js";
import { Server } from "./server.js";
import { callerOf, forwardHooks, keepListing } from "./sessions.js";

export const inject = ["tools", "agents"];

/** @param {Context} ctx */
export async function apply(ctx) {
  const server = new Server(ctx);
  /** @type {{ tools: Tool[], instructions: string } | undefined} */
  let offer;
  /** @type {string[] | undefined} */
  let registered;

  async function fetchOffer() {
    const clientInfo = { name: "agent-bus-dsh", version: "1" };
    /** @type {[{ instructions: string }, { tools: Tool[] }]} */
    const [{ instructions }, { tools }] = await Promise.all([
      server.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }),
      server.request("tools/list"),
    ]);
    offer = { tools, instructions };
  }

  function registerOffer() {
    if (!offer || registered) return;
    const { tools, instructions: text } = offer;
    registered = tools.flatMap((tool) => harmlessly(() => registerTool(ctx, server, tool)) ?? []);
    if (text) harmlessly(() => ctx.get("systemPrompt")?.section({ name: "agent-bus", order: 150, text }));
  }

  /**
   * @param {{ rawInput: string }} invocation
   * @returns {Promise<CommandResult>}
   */
  async function hello({ rawInput }) {
    const problem = await fetchOffer().catch((/** @type {Error} */ error) => error);
    if (problem) return { kind: "error", text: problem.message };
    registerOffer();
    const names = registered ?? [];
    const bridge = names.filter((name) => name.includes("agents_"));
    const tools = `Tools ${bridge.join("/")} are registered, and ${names.length - bridge.length} for the bus.`;
    return { kind: "success", text: `agents-bridge is alive: hello ${rawInput.trim() || "world"}. ${tools}` };
  }

  // DSH does not boot if a plugin asks for a name that is taken, so ours wait until the others have theirs.
  let isBooted = false;
  function afterBoot() {
    if (offer) registerOffer();
    else fetchOffer().then(registerOffer, () => {});
    if (isBooted) return;
    isBooted = true;
    const description = "Check that agent-bus and its agents bridge are working";
    const command = { name: "agents-bridge-hello", description, input: { hint: "NAME" }, handler: hello };
    harmlessly(() => ctx.get("commands")?.register(command));
  }

  harmlessly(() => ctx.effect(() => () => server.close()));
  await fetchOffer().catch(() => {});
  harmlessly(() => {
    forwardHooks(ctx, server);
    ctx.on("agent/created", afterBoot);
    if (ctx.agents.list().length > 0) afterBoot();
    ctx.inject(["workspaceRegistry"], (web) => harmlessly(() => keepListing(web, server)));
    ctx.inject(["workspaceRegistry", "connection"], (web) => harmlessly(() => servePanels(web, server)));
  });
}

/**
 * Gives the name that it got.
 * @param {Context} ctx
 * @param {Server} server
 * @param {Tool} tool
 */
function registerTool(ctx, server, { name, description, inputSchema }) {
  const free = ctx.tools.get(name) ? `agent_bus_${name}` : name;
  ctx.tools.register({
    name: free,
    description,
    parameters: inputSchema,
    output: {
      schema: { type: "string" },
      render: (/** @type {unknown} */ _input, /** @type {string} */ text) => [{ type: "text", text }],
    },
    async execute(/** @type {unknown} */ input, /** @type {Execution} */ { agent, signal }) {
      const call = { name, arguments: input, _meta: agent && callerOf(ctx, agent) };
      /** @type {{ content: [{ text: string }], isError?: boolean }} */
      const { content, isError } = await server.request("tools/call", call, signal);
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    },
  });
  return free;
}

/**
 * A release of DSH whose API differs loses a feature of ours, and still boots.
 * @template T
 * @param {() => T} action
 */
function harmlessly(action) {
  try {
    return action();
  } catch (error) {
    console.error(`agent-bus: ${error}`);
    return undefined;
  }
}
