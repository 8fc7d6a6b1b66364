// A real NATS server on loopback, and buses that stand for machines.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { newBus, run, scratch, start, until } from "../support/bus.ts";

export const NATS_SERVER = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });

if (!NATS_SERVER)
  console.warn("nats-server is not installed, so the relay's tests are skipped. Debian: apt-get install nats-server");

export function freePort() {
  const probe = createServer();
  return new Promise((resolve) =>
    probe.listen(0, "127.0.0.1", () => {
      const { port } = probe.address();
      probe.close(() => resolve(port));
    }),
  );
}

export async function end(child, signal = "SIGKILL") {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = new Promise((resolve) => child.once("exit", resolve));
  child.kill(signal);
  await exited;
}

/** Use with `await using`: it ends the server and every relay that was started for it. */
export async function natsServer(config = "", { jetstream = true } = {}) {
  const [folder, port] = [scratch(), await freePort()];
  writeFileSync(join(folder, "nats.conf"), `listen: "127.0.0.1:${port}"\n${config}`);
  const server = {
    port,
    url: `nats://127.0.0.1:${port}`,
    processes: [],
    async start() {
      const args = ["-c", join(folder, "nats.conf"), ...(jetstream ? ["-js", "-sd", folder] : [])];
      const child = spawn(NATS_SERVER, args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
      server.processes.push(child);
      server.process = child;
      server.log = "";
      child.stderr.on("data", (text) => {
        server.log += text;
      });
      await until(() => server.log.includes("Server is ready") || child.exitCode !== null);
      if (child.exitCode !== null) throw new Error(server.log);
    },
    kill: () => end(server.process),
    /** Runs `action` with the bare client. */
    async client(action) {
      const connection = await connect({ servers: server.url });
      try {
        return await action(await jetstreamManager(connection));
      } finally {
        await connection.close();
      }
    },
    /** How many messages a stream holds. */
    kept: (stream = "agent-bus-shop") => server.client(async (jsm) => (await jsm.streams.info(stream)).state.messages),
    [Symbol.asyncDispose]: () => Promise.all(server.processes.map((child) => end(child))),
  };
  await server.start();
  return server;
}

/** A bus that links to `server` as `name`, with the id "shop" in its bus.json. */
export function newSite(server, name, ...participants) {
  return asSite(server, name, newBus(...participants));
}

export function asSite(server, name, bus) {
  const marker = join(bus.root, "bus.json");
  writeFileSync(marker, JSON.stringify({ ...JSON.parse(readFileSync(marker, "utf8")), id: "shop" }));
  const args = (more) => ["relay", "--json", "--server", site.url, "--as", name, ...more];
  const site = {
    ...bus,
    url: server.url,
    env: bus.env,
    tryOnce: (...more) => run(bus.root, args(["--once", ...more]), { env: site.env }),
    once: (...more) => site.tryOnce(...more).json,
    /** Starts the relay without waiting for it. */
    launch(...more) {
      site.relay = start(bus.root, args(more), { env: site.env });
      server.processes.push(site.relay);
      return site.relay;
    },
    async link(...more) {
      const relay = site.launch(...more);
      await until(() => relay.output().includes('"linked"') || relay.exitCode !== null);
      if (relay.exitCode !== null) throw new Error((await relay.done).stderr);
      return relay;
    },
    knows: (address) => until(() => existsSync(bus.path("participants", address, "state.json"))),
  };
  return site;
}

/** Each site learns of all the others. */
export function introduce(...sites) {
  for (const site of [...sites, ...sites.slice(0, -1)]) site.once();
}

/** The next `count` messages of a participant, waiting for them. */
export async function next(participant, count = 1) {
  const messages = [];
  while (messages.length < count) {
    const { json } = await participant.start("recv", "--json", "--wait", "60s").done;
    if (json.messages.length === 0) throw new Error(`Only ${messages.length} of ${count} messages came`);
    messages.push(...json.messages);
  }
  return messages;
}
