// Other tools that do the same job. Each is timed only when its executable is given:
//   --peer amq=PATH        avivsinai/agent-message-queue
//   --peer NAME=PATH       under a name that task-peers.ts and start.ts do not use, a program that serves MCP on stdio
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { sendAnnounce } from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { type Bench, benchBus, exec, McpProcess, type Row, race, type Timed } from "./suite.ts";
import { TASK_PEERS } from "./task-peers.ts";

const HISTORY = 10_000;
/** Long enough for a reader to start and fall asleep. */
const SETTLE_MS = 150;
const [SUBJECT, BODY] = ["A subject", "A body"];

/** One tool on a new mailbox of its own, in which web writes to api. */
interface Mailbox {
  readonly program: string;
  readonly folder: string;
  readonly send: string[];
  readonly poll: string[];
  readonly block: string[];
  readonly latest: string[];
  fill(): void;
}

function ours(bench: Bench): Mailbox {
  const folder = benchBus(bench);
  const as = (name: string): string[] => ["--root", folder, "--peer", name, "--json"];
  return {
    program: BINARY,
    folder,
    send: ["send", "api", "-s", SUBJECT, "-b", BODY, ...as("web")],
    poll: ["recv", ...as("api")],
    block: ["recv", "--wait", "1m", ...as("api")],
    latest: ["log", "--limit", "20", ...as("api")],
    fill() {
      for (let count = 0; count < HISTORY; count++)
        sendAnnounce(folder, "web", "api", { subject: SUBJECT, body: BODY });
    },
  };
}

function amq(bench: Bench, program: string): Mailbox {
  const folder = mkdtempSync(join(bench.folder, "amq-"));
  const root = join(folder, ".agent-mail");
  const as = (name: string): string[] => ["--root", root, "--me", name, "--json"];
  const send = ["send", "--to", "api", "--subject", SUBJECT, "--body", BODY, ...as("web")];
  exec(bench, folder, program, ["init", "--root", root, "--agents", "web,api"]);
  return {
    program,
    folder,
    send,
    poll: ["drain", "--include-body", ...as("api")],
    block: ["watch", ...as("api")],
    latest: ["list", "--new", "--offset", String(HISTORY - 20), "--limit", "20", ...as("api")],
    // Copies of one real message, since 10,000 sends would take over a minute.
    fill() {
      const { id } = JSON.parse(exec(bench, folder, program, send)) as { id: string };
      const inbox = join(root, "agents", "api", "inbox", "new");
      const [file = ""] = readdirSync(inbox);
      const text = readFileSync(join(inbox, file), "utf8");
      for (let count = 1; count < HISTORY; count++)
        writeFileSync(join(inbox, file.replace(id, id + count)), text.replaceAll(id, id + count));
    },
  };
}

function command(bench: Bench, box: Mailbox, job: "send" | "poll" | "latest"): () => string {
  return () => exec(bench, box.folder, box.program, box[job]);
}

/** From starting a sender until a blocked reader has printed its message. */
function wakeUp(bench: Bench, box: Mailbox): Timed {
  const start = (args: string[]): ChildProcess => spawn(box.program, args, { cwd: box.folder, env: bench.env });
  let reader: ChildProcess;
  let exits: Promise<unknown>[] = [];
  return {
    async prepare() {
      await Promise.all(exits);
      command(bench, box, "poll")();
      reader = start(box.block);
      exits = [once(reader, "exit")];
      await pause(SETTLE_MS);
    },
    async run() {
      exits.push(once(start(box.send), "exit"));
      const printed = String(await once(reader.stdout as NodeJS.ReadableStream, "data"));
      if (!printed.includes(SUBJECT)) throw new Error(`${box.program} woke without the message: ${printed}`);
    },
  };
}

async function againstAmq(shared: Bench, program: string): Promise<Row[]> {
  // Otherwise AMQ asks the network for its newest version.
  const bench = { ...shared, env: { ...shared.env, AMQ_NO_UPDATE_CHECK: "1" } };
  const rows: Row[] = [];
  const compare = async (name: string, target: number | undefined, time: (box: Mailbox) => Timed): Promise<void> => {
    const [measured, baseline] = await race(bench.rounds, time(ours(bench)), time(amq(bench, program)));
    rows.push({ name, measured, baseline, against: "AMQ", target });
  };
  await compare("send, both flushing", 1, (box) => command(bench, box, "send"));
  await compare("empty poll", undefined, (box) => command(bench, box, "poll"));
  await compare("sender's start to reader awake", 0.5, (box) => wakeUp(bench, box));
  await compare("latest 20 of 10,000 messages", 0.1, (box) => {
    box.fill();
    const latest = command(bench, box, "latest");
    if (latest().split(SUBJECT).length !== 21) throw new Error(`${box.program} did not list 20 messages.`);
    return latest;
  });
  return rows;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

async function againstMcp(shared: Bench, name: string, program: string): Promise<Row> {
  // Peers find their runtime on PATH. claude-peers gets a broker of its own, so that it never meets the user's.
  const env = { ...shared.env, PATH: process.env.PATH ?? "", CLAUDE_PEERS_PORT: String(await freePort()) };
  const bench = { ...shared, env };
  const cwd = join(benchBus(bench), "web");
  // This first copy starts any daemon that the peer needs, untimed, and takes it along when its group is ended.
  const first = spawn(program, [], { cwd, env, detached: true, stdio: ["pipe", "pipe", "ignore"] });
  const running: McpProcess[] = [];
  const closeAll = (): Promise<unknown> => Promise.all(running.splice(0).map((server) => server.close()));
  const startUp = (executable: string, args: string[]): Timed => ({
    prepare: closeAll,
    run() {
      running.push(new McpProcess(bench, cwd, executable, args));
      return running[0]?.initialize();
    },
  });
  await once(first, "spawn");
  try {
    first.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await once(first.stdout, "data", { signal: AbortSignal.timeout(30_000) });
    const [measured, baseline] = await race(bench.rounds, startUp(BINARY, ["mcp"]), startUp(program, []));
    return { name: "MCP start to initialize reply", measured, baseline, against: name, target: 0.25 };
  } finally {
    await closeAll();
    process.kill(-(first.pid as number));
  }
}

export default async function peers(bench: Bench): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, program] of [...bench.peers].filter(([name]) => ![...TASK_PEERS, "released"].includes(name)))
    rows.push(...(name === "amq" ? await againstAmq(bench, program) : [await againstMcp(bench, name, program)]));
  return rows;
}
