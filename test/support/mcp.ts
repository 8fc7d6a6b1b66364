import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { COMMAND, environment } from "./bus.ts";

/** The SDK's own client on a server started in `cwd`. Use with `await using`. */
export async function connect(cwd, args = [], { env, name = "test", command: program = COMMAND } = {}) {
  const [command, ...leading] = program;
  // The SDK adds a few of our own variables unless they are given.
  const blank = { LOGNAME: "", SHELL: "", TERM: "", USER: "" };
  const transport = new StdioClientTransport({
    command,
    args: [...leading, "mcp", ...args],
    cwd,
    env: { ...blank, ...environment(env) },
  });
  const client = new Client({ name, version: "1" });
  await client.connect(transport);
  const raw = (name, input = {}, options = undefined) =>
    client.callTool({ name, arguments: input }, undefined, options);
  return {
    client,
    pid: transport.pid,
    raw,
    /** The parsed result of a call that must succeed. */
    async call(name, input, options) {
      const { content, isError } = await raw(name, input, options);
      if (isError) throw new Error(content[0].text);
      return JSON.parse(content[0].text);
    },
    /** The text of a call that must fail. */
    async fails(name, input) {
      const { content, isError } = await raw(name, input);
      if (!isError) throw new Error(`${name} succeeded: ${content[0].text}`);
      return content[0].text;
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
