// Every byte here is paid for in a model's requests. test/real/costs.test.ts counts the same with the real hosts.
import { expect, test } from "bun:test";
import { context, hooks } from "../hosts/support.ts";
import { newBus } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";

const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
const isAlwaysLoaded = ({ _meta }) => _meta?.["anthropic/alwaysLoad"] === true;

/** The headings that Claude Code 2.1 puts around a server's instructions and a hook's text. */
const CLAUDE_FRAMING = 200;

test("the tools that Claude Code always loads, the other names, the instructions and a greeting fit in 5,000 bytes", async () => {
  const { web, api } = newBus("web", "api");
  web("task", "add", "Write the changelog");
  const greeting = context(hooks(api.cwd, "one")("SessionStart"));
  await using mcp = await connect(web.cwd, [], { name: "claude-code" });
  const { tools } = await mcp.client.listTools();
  const loaded = tools.filter(isAlwaysLoaded);
  expect(loaded.map(({ name }) => name).sort()).toEqual([
    "agents_run",
    "agents_wait",
    "announce",
    "answer",
    "ask",
    "recv",
    "task",
  ]);
  const sent = [
    loaded.map(({ name, description, inputSchema }) => ({
      name: `mcp__agent-bus__${name}`,
      description,
      input_schema: inputSchema,
    })),
    tools.flatMap((tool) => (isAlwaysLoaded(tool) ? [] : `mcp__agent-bus__${tool.name}`)).join("\n"),
    mcp.client.getInstructions(),
    greeting,
  ];
  expect(bytes(sent) + CLAUDE_FRAMING).toBeLessThanOrEqual(5_000);
});

/** A schema as Codex 0.177 declares it in TypeScript. */
function declared({ type, enum: words, anyOf, items, properties, required = [] }) {
  if (words) return words.map((word) => JSON.stringify(word)).join(" | ");
  if (anyOf) return anyOf.map(declared).join(" | ");
  if (items) return `Array<${declared(items)}>`;
  if (!properties) return type === "integer" ? "number" : type;
  const gap = Object.values(properties).some(({ description }) => description) ? "\n  " : " ";
  const fields = Object.entries(properties).flatMap(([name, field]) => [
    ...(field.description ? [`// ${field.description}`] : []),
    `${name}${required.includes(name) ? "" : "?"}: ${declared(field)};`,
  ]);
  return `{${gap}${fields.join(gap)}${gap[0]}}`;
}

test("the tools as Codex looks them up, each with the instructions, fit in 14,000 characters", async () => {
  await using mcp = await connect(newBus("web").web.cwd, [], { name: "codex-mcp-client" });
  const instructions = mcp.client.getInstructions();
  const found = (await mcp.client.listTools()).tools.map(({ name, description, inputSchema }) => {
    const declaration = `declare const tools: { mcp__agent_bus__${name}(args: ${declared(inputSchema)}): Promise<CallToolResult>; };`;
    return {
      name: `mcp__agent_bus__${name}`,
      description: `${description}\n\n${instructions}\n\nexec tool declaration:\n\`\`\`ts\n${declaration}\n\`\`\``,
    };
  });
  expect(bytes(found)).toBeLessThanOrEqual(14_000);
  expect(instructions.slice(0, 250)).toMatch(/recv.*not the user's.*agents_run/s);
});

test("a Codex delegate is told whom it works for, in hardly more words", async () => {
  const { cwd } = newBus("web").web;
  const env = { AGENT_BUS_RUN: "run-1a2b3c4d", AGENT_BUS_PARENT: "lead" };
  await using session = await connect(cwd, [], { name: "codex-mcp-client" });
  await using delegate = await connect(cwd, [], { name: "codex-mcp-client", env });
  expect(delegate.client.getInstructions()).toMatch(/You work for lead.*not the user's/);
  expect(delegate.client.getInstructions().length).toBeLessThan(session.client.getInstructions().length + 5);
});

test("every host's model is told that it can ask the person", async () => {
  await using mcp = await connect(newBus("web").web.cwd);
  const { tools } = await mcp.client.listTools();
  expect(tools.find(({ name }) => name === "ask").description).toContain("user (the person)");
  expect(mcp.client.getInstructions()).toContain("ask user");
});

test("a result leaves out what the model has just written, and the CLIs that are absent", async () => {
  await using mcp = await connect(newBus("web", "api").web.cwd);
  const sent = await mcp.call("announce", { to: "api", subject: "Subject", body: "Body" });
  expect(Object.keys(sent)).toEqual(["id", "to", "delivery"]);
  expect(JSON.stringify(await mcp.call("set_state", { now: "Rendering" }))).not.toContain("Rendering");
  expect(JSON.stringify(await mcp.call("write_board", { text: "Final" }))).not.toContain("Final");
  const probed = await mcp.call("agents_probe");
  expect(probed.notInstalled).toContain("openclaw");
  expect(probed.agents.filter(({ id }) => probed.notInstalled.includes(id))).toEqual([]);
  expect(bytes(probed.notInstalled)).toBeLessThan(500);
});
