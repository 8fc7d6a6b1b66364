// Two sites and a server on loopback, against bare clients that move the same files with the same flushes.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as library from "../../src/index.ts";
import { BINARY, compile } from "../compile.ts";
import { INDEXES } from "./bare-relay.ts";
import { bareRecv, bareSend } from "./floor.ts";
import { type Bench, benchBus, exec, floorFolder, type Row, race } from "./suite.ts";

const BATCH = 500;
const BODY = "x".repeat(200);

/** The first line of `stream` that matches. Keeps reading, so that the process never blocks on its output. */
function lineOf(stream: NodeJS.ReadableStream | null, pattern: RegExp): Promise<RegExpExecArray> {
  return new Promise((resolve, reject) =>
    createInterface(stream as NodeJS.ReadableStream)
      .on("line", (line) => {
        const match = pattern.exec(line);
        if (match) resolve(match);
      })
      .on("close", () => reject(new Error(`A process ended before it said ${pattern}`))),
  );
}

/** Resolves once `folder` holds `count` files. */
function filled(folder: string, count: number): Promise<void> {
  return new Promise((resolve) => {
    let changes = 0;
    const look = (): void => {
      if (readdirSync(folder).length < count) return;
      watcher.close();
      clearInterval(poll);
      resolve();
    };
    const watcher = watch(folder, () => ++changes >= count && look());
    const poll = setInterval(look, 50);
    look();
  });
}

export default async function relay(bench: Bench): Promise<Row[]> {
  const server = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin` });
  if (!server) {
    console.log("\nnats-server is not installed, so the relay is not measured.");
    return [];
  }
  const bare = join(bench.folder, "bare-relay");
  compile("scripts/bench/bare-relay.ts", bare);
  const children: ChildProcess[] = [];
  const start = (cwd: string, program: string, ...args: string[]): ChildProcess => {
    children.unshift(spawn(program, args, { cwd, env: bench.env }));
    return children[0] as ChildProcess;
  };
  try {
    const store = mkdtempSync(join(bench.folder, "nats-"));
    const nats = start(store, server, "-js", "-sd", store, "-a", "127.0.0.1", "-p", "-1");
    const [, url = ""] = await lineOf(nats.stderr, /client connections on (\S+)/);

    const [laptop, ci] = [benchBus(bench, ["web"]), benchBus(bench, ["api"])];
    const link = (site: string): string[] => ["relay", "--server", url, "--bus", "bench", "--as", site];
    exec(bench, laptop, BINARY, [...link("laptop"), "--once"]);
    await lineOf(start(ci, BINARY, ...link("ci")).stdout, /Linked/);
    await lineOf(start(laptop, BINARY, ...link("laptop")).stdout, /Linked/);
    const inboxOf = (root: string, name: string): string => join(root, ".agent-bus", "participants", name, "inbox");

    const newSide = (): { out: string; in: string } => ({ out: floorFolder(bench), in: floorFolder(bench) });
    const [left, right] = [newSide(), newSide()];
    for (const folder of [left.out, left.in, right.out, right.in])
      for (const index of Object.values(INDEXES).flat()) mkdirSync(join(folder, index));
    await lineOf(start(store, bare, url, "left", "right", left.out, left.in).stdout, /Linked/);
    await lineOf(start(store, bare, url, "right", "left", right.out, right.in).stdout, /Linked/);
    const drain = (side: typeof left): void => bareRecv(side.in, () => {});

    const [roundTrip, bareRoundTrip] = await race(
      bench.rounds * 3,
      async () => {
        const { id } = library.sendAsk(laptop, "web", "api@ci", { subject: "A question", body: BODY });
        await filled(inboxOf(ci, "api"), 1);
        library.collect(ci, "api");
        library.sendAnswer(ci, "api", id, { subject: "An answer", body: BODY });
        await filled(inboxOf(laptop, "web"), 1);
        library.collect(laptop, "web");
      },
      async () => {
        for (const [from, to, kind] of [
          [left, right, "ask"],
          [right, left, "answer"],
        ] as const) {
          bareSend(from.out, `${kind} ${BODY}`, INDEXES[kind]);
          await filled(join(to.in, "inbox"), 1);
          drain(to);
        }
      },
    );
    const [batch, bareBatch] = await race(
      Math.ceil(bench.rounds / 5),
      async () => {
        for (let sent = 0; sent < BATCH; sent++)
          library.sendAnnounce(laptop, "web", "api@ci", { subject: "NewMail", body: BODY });
        await filled(inboxOf(ci, "api"), BATCH);
        library.collect(ci, "api");
      },
      async () => {
        for (let sent = 0; sent < BATCH; sent++) bareSend(left.out, BODY);
        await filled(join(right.in, "inbox"), BATCH);
        drain(right);
      },
    );
    const against = "bare JetStream client";
    return [
      { name: "ask to answer across two sites", measured: roundTrip, baseline: bareRoundTrip, against, target: 2 },
      { name: `${BATCH} messages, sent to read`, measured: batch, baseline: bareBatch, against, target: 2 },
      { name: "one sender to another site", measured: (1000 * BATCH) / batch, unit: "messages/s" },
    ];
  } finally {
    for (const child of children) if (child.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
  }
}
