import { formatJson } from "../../disk/text.ts";
import { VERSION } from "../../version.ts";
import child from "./plugin/child.js" with { type: "text" };
import client from "./plugin/client.js" with { type: "text" };
import index from "./plugin/index.js" with { type: "text" };
import panels from "./plugin/panels.js" with { type: "text" };
import server from "./plugin/server.js" with { type: "text" };
import sessions from "./plugin/sessions.js" with { type: "text" };

/** The plugin's name as a package, as a row of DSH's config, as an MCP client, and in client.js. */
export const PLUGIN = "agent-bus-dsh";

/** The plugin's files by name. `program` is the command with which it starts agent-bus. */
export function pluginFiles(program: readonly string[]): [name: string, text: string][] {
  const manifest = {
    name: PLUGIN,
    version: VERSION,
    description: "Written by agent-bus setup, which replaces any change. Remove it with: agent-bus setup dsh --remove",
    type: "module",
    // Without the last, DSH leaves the client out and says nothing.
    exports: { ".": "./index.js", "./client": "./client.js", "./package.json": "./package.json" },
    dsh: { client: { platform: "web" } },
    agentBus: { program },
  };
  const sources = Object.entries({ child, client, index, panels, server, sessions });
  return [
    ...sources.map(([name, source]): [string, string] => [`${name}.js`, source]),
    ["package.json", formatJson(manifest)],
  ];
}
