// The MCP server: its start, its memory, a round trip between two servers, and each tool on a large bus and a new one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { atHomeOf, crowdedBus, finishedRun, largeBus, smallBus } from "./buses.ts";
import { type Bench, exec, floorFolder, McpProcess, type Row, race, type Timed } from "./suite.ts";
import { after, answeredAsk, mailWeb } from "./traffic.ts";

const MEGABYTE = "x".repeat(1_000_000);

type Input = (root: string, bench: Bench) => object;

/** Each tool, with a function that readies the bus and gives its arguments. */
const CALLS: readonly [name: string, tool: string, input: Input][] = [
  ["recv, empty", "recv", () => ({})],
  ["recv, 1 message", "recv", (root) => after(mailWeb(root), {})],
  ["read_state", "read_state", () => ({ name: "api" })],
  ["announce", "announce", () => ({ to: "api", subject: "A subject", body: "A body" })],
  ["announce, 1 MB", "announce", () => ({ to: "api", subject: "A subject", body: MEGABYTE })],
  ["announce #group", "announce", () => ({ to: "#team", subject: "A subject" })],
  [
    "answer",
    "answer",
    (root) => ({ request_id: library.sendAsk(root, "api", "web", { subject: "Done?" }).id, subject: "Yes" }),
  ],
  ["deliver", "deliver", (root) => after(writeFileSync(join(root, "web", "file"), "{}"), { to: "api", file: "file" })],
  ["set_state", "set_state", () => ({ now: "Rendering" })],
  ["read_board", "read_board", () => ({ group: "team" })],
  ["write_board", "write_board", () => ({ group: "team", text: "A conclusion" })],
  ["pending", "pending", () => ({})],
  ["show", "show", (root) => ({ id: [mailWeb(root), library.collect(root, "web")][0] })],
  ["group", "group", () => ({ action: "show", group: "team" })],
  ["hold", "hold", () => ({ paths: ["src/app.ts"] })],
  ["release", "release", (root) => after(library.hold(root, "web", ["x.ts"]), {})],
  ["join", "join", () => ({ name: "web" })],
  ["wait, answered", "wait", (root) => ({ request_id: answeredAsk(root) })],
  ["agents_probe, cached", "agents_probe", () => ({})],
  ["agents_status", "agents_status", (root, bench) => ({ sessionId: finishedRun(bench, root) })],
  ["agents_wait, ended", "agents_wait", (root, bench) => ({ sessionIds: finishedRun(bench, root) })],
  ["agents_output", "agents_output", (root, bench) => ({ sessionId: finishedRun(bench, root) })],
  ["agents_usage", "agents_usage", (root, bench) => ({ sessionIds: [finishedRun(bench, root)] })],
  ["agents_cancel, ended", "agents_cancel", (root, bench) => ({ sessionId: finishedRun(bench, root) })],
  ["agents_run", "agents_run", (root, bench) => after(finishedRun(bench, root), { agent: "sh", prompt: "true" })],
  [
    "agents_run_many",
    "agents_run_many",
    (root, bench) => after(finishedRun(bench, root), { runs: [{ agent: "sh", prompt: "true" }] }),
  ],
  ["agents_send", "agents_send", (root, bench) => ({ sessionId: finishedRun(bench, root), prompt: "true" })],
];

async function start(bench: Bench, root: string): Promise<Row> {
  let server: McpProcess | undefined;
  const started: Timed = {
    prepare: () => server?.close(),
    run() {
      server = new McpProcess(bench, join(root, "web"));
      return server.initialize();
    },
  };
  const floor: Timed = { prepare: () => server?.request("ping", {}), run: () => exec(bench, root, bench.floor, []) };
  const [measured, baseline] = await race(bench.rounds, started, floor);
  await server?.close();
  return { name: "start to initialize reply", measured, baseline, against: "floor start", target: 4 };
}

async function askToAnswer(bench: Bench, root: string): Promise<Row[]> {
  const web = await new McpProcess(bench, join(root, "web")).initialize();
  const api = await new McpProcess(bench, join(root, "api")).initialize();
  await web.request("tools/list", {});
  const status = `/proc/${web.child.pid}/status`;
  const kilobytes = existsSync(status) ? Number(/VmRSS:\s*(\d+)/.exec(readFileSync(status, "utf8"))?.[1]) : undefined;
  let answered: Promise<unknown> | undefined;
  const roundTrip: Timed = {
    async prepare() {
      answered = api
        .call("recv", { wait_s: 30 })
        .then((text) => api.call("answer", { request_id: JSON.parse(text).messages[0].id, subject: "Yes" }));
      await api.request("ping", {});
    },
    run: () => web.call("ask", { to: "api", subject: "Done?" }),
  };
  const folder = floorFolder(bench);
  const floor: Timed = { prepare: () => answered, run: () => exec(bench, folder, bench.floor, ["send", folder]) };
  const [measured, baseline] = await race(bench.rounds, roundTrip, floor);
  await Promise.all([web.close(), api.close()]);
  const memory =
    kilobytes === undefined
      ? []
      : [{ name: "idle server's memory", measured: kilobytes / 1024, unit: "MB", target: 40 }];
  return [{ name: "ask to answer", measured, baseline, against: "floor send", target: 0.5 }, ...memory];
}

export default async function mcp(bench: Bench): Promise<Row[]> {
  const rows = [await start(bench, smallBus(bench)), ...(await askToAnswer(bench, smallBus(bench)))];
  const roots = [smallBus(bench), largeBus(bench), crowdedBus(bench)];
  for (const root of roots) for (const name of ["web", "api"]) library.collect(root, name);
  const servers = await Promise.all(
    roots.map((root) =>
      new McpProcess(atHomeOf(bench, root), join(root, "web"), BINARY, ["mcp", "--peer", "web"]).initialize(),
    ),
  );
  const timed = (bus: number, tool: string, input: Input): Timed => {
    let prepared = {};
    return {
      prepare() {
        prepared = input(roots[bus] as string, bench);
      },
      run: () => servers[bus]?.call(tool, prepared),
    };
  };
  const [fewer, everyone] = await race(
    bench.rounds,
    ...([2, 1].map((bus) => timed(bus, "read_state", () => ({}))) as [Timed, Timed]),
  );
  rows.push({
    name: "read_state of everyone, large bus",
    measured: everyone,
    baseline: fewer,
    against: "new bus",
    target: 1.2,
  });
  for (const [name, tool, input] of CALLS) {
    const [baseline, measured] = await race(bench.rounds, timed(0, tool, input), timed(1, tool, input));
    rows.push({ name: `${name}, large bus`, measured, baseline, against: "new bus", target: 1.2 });
  }
  await Promise.all(servers.map((server) => server.close()));
  return rows;
}
