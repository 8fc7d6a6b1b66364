// 20 senders, 11 readers and gc share one bus, and one of them is killed every 100 ms.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { addMember, createGroup, ensureParticipant, initBus } from "../../src/index.ts";
import { listNames } from "../../src/system/files.ts";
import { BINARY, compile, PROJECT } from "../compile.ts";
import { Ledger } from "./ledger.ts";
import { removeIfSound, type StressResult } from "./result.ts";

const KILL_EVERY_MS = 100;
/** Compiled, so that it spends its short life sending and not loading. */
const SENDER = join(PROJECT, ".cache", "stress", basename(BINARY));
const numbered = (word: string, length: number): string[] => Array.from({ length }, (_, index) => `${word}${index}`);
const SENDERS = numbered("sender", 20);
const SOLE_READERS = numbered("reader", 8);
/** Three processes compete for this one's mail. */
const SHARED = "pool";
const MAILBOXES = [...SOLE_READERS, SHARED];
const GROUP_READERS = ["reader0", "reader1", SHARED];

export async function stressMail(messages: number): Promise<StressResult> {
  const quota = Math.ceil(messages / SENDERS.length);
  compile("scripts/stress/sender.ts", SENDER);
  const root = initBus(mkdtempSync(join(tmpdir(), "agent-bus-stress-")));
  for (const name of [...SENDERS, ...MAILBOXES]) ensureParticipant(root, name);
  // A group for each sender, since a member that never reads would keep gc away from the others' broadcasts.
  for (const name of SENDERS) addMember(root, createGroup(root, name).name, name, ...GROUP_READERS);

  const ledger = new Ledger();
  const running = new Set<ChildProcess>();
  const failures: string[] = [];
  let [kills, sending] = [0, true];

  /** Runs a process until it ends or is killed, and gives what it printed. */
  function run(program: string, ...args: string[]): Promise<string> {
    const child = spawn(program, args, {
      cwd: root,
      env: { AGENT_BUS_HOME: join(root, "home") },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let [output, errors] = ["", ""];
    child.stdout.on("data", (text) => {
      output += text;
    });
    child.stderr.on("data", (text) => {
      errors += text;
    });
    running.add(child);
    return new Promise((resolve) =>
      child.on("close", (status, signal) => {
        running.delete(child);
        if (signal !== "SIGKILL" && status !== 0 && status !== 124)
          failures.push(`${args.join(" ")}: ${signal ?? (errors || output)}`);
        resolve(output);
      }),
    );
  }

  async function send(name: string): Promise<void> {
    for (let [left, next] = [quota, 0]; left > 0 && failures.length === 0; ) {
      const output = await run(SENDER, root, name, String(next), String(left), ...MAILBOXES, `#${name}`);
      const lines = output.split("\n").slice(0, -1);
      for (const [number, to = ""] of lines.map((line) => line.split(" ")))
        ledger.acknowledge(name, Number(number), to.startsWith("#") ? GROUP_READERS : [to]);
      left -= lines.length;
      // The one in hand at a kill may or may not have gone out, so its number is not used again.
      next += lines.length + 1;
    }
  }

  async function read(name: string, ...verb: string[]): Promise<void> {
    while (sending) ledger.read(name, await run(BINARY, ...verb, "--peer", name, "--json"), name !== SHARED);
  }

  async function clean(): Promise<void> {
    while (sending) await run(BINARY, "gc", "--older-than", "0s");
  }

  const started = Date.now();
  const killer = setInterval(() => {
    const victim = [...running][Math.floor(Math.random() * running.size)];
    // gc is mostly spared, or on a busy machine it would never live to remove anything.
    const isSpared = victim?.spawnargs[1] === "gc" && Math.random() < 0.95;
    if (!isSpared && victim?.kill("SIGKILL")) kills++;
    if (process.stderr.isTTY) process.stderr.write(`\r${ledger.sent} sent, ${kills} kills`);
  }, KILL_EVERY_MS);
  const others = [
    ...[...SOLE_READERS, SHARED, SHARED, SHARED].map((name, index) =>
      index % 2 ? read(name, "watch") : read(name, "recv", "--wait", "5s"),
    ),
    clean(),
  ];
  await Promise.all(SENDERS.map(send));
  clearInterval(killer);
  sending = false;
  for (const child of running) child.kill("SIGKILL");
  await Promise.all(others);
  for (const name of MAILBOXES) ledger.read(name, await run(BINARY, "recv", "--peer", name, "--json"), name !== SHARED);
  await run(BINARY, "doctor");

  const archived = MAILBOXES.flatMap((name) =>
    listNames(join(root, ".agent-bus", "participants", name, "archive")),
  ).length;
  const faults = {
    lost: ledger.lost,
    "repeated without the mark": ledger.repeatedWithoutMark,
    "out of order": ledger.outOfOrder,
    "commands that failed": failures.length,
  };
  const figures = {
    processes: SENDERS.length + others.length,
    seconds: Math.round((Date.now() - started) / 1000),
    "messages sent": ledger.sent,
    "deliveries due": ledger.deliveries,
    "processes killed": kills,
    "removed by gc meanwhile": ledger.distinct - archived,
    "repeated with the mark": ledger.repeatedWithMark,
  };
  return removeIfSound({ figures, faults, details: failures, folder: root });
}
