// Plays a host: starts our MCP server, runs a start hook if asked, and prints the server's name on the bus.
// When its input closes it kills the server and exits, as in a crash.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const { command, client, host, prompted } = JSON.parse(process.env.STAND_IN);
const [program, ...leading] = command;
const server = spawn(program, [...leading, "mcp"], { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
const send = (frame) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
async function request(method, params) {
  send({ id: method, method, params });
  for (;;) {
    const { id, result } = JSON.parse((await lines.next()).value);
    if (id === method) return result;
  }
}

const clientInfo = { name: client, version: "1" };
await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
send({ method: "notifications/initialized" });
const { peer } = JSON.parse((await request("tools/call", { name: "recv", arguments: {} })).content[0].text);
const start = { hook_event_name: "SessionStart", session_id: `s${process.pid}`, cwd: process.cwd() };
if (host) spawnSync(program, [...leading, "hook", host], { input: JSON.stringify(start) });
for (const hook_event_name of prompted ? ["UserPromptSubmit", "Stop"] : [])
  await request("tools/call", { name: "hook", arguments: { hook_event_name, session_id: start.session_id } });
console.log(JSON.stringify({ name: peer, server: server.pid }));
await once(process.stdin.resume(), "end");
server.kill("SIGKILL");
await once(server, "exit");
