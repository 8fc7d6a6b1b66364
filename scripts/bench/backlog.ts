// What unread mail, a large team, many holds and a long board cost, each against a bus that has little or none of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatEntry } from "../../src/bus/groups/board.ts";
import { compose } from "../../src/bus/mail/message.ts";
import { bestEffort } from "../../src/errors.ts";
import * as library from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { withoutFlushes } from "./buses.ts";
import { type Bench, benchBus, exec, type Row, race, type Timed } from "./suite.ts";

const times = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const command = (bench: Bench, root: string, args: readonly string[], input?: string): string =>
  exec(bench, join(root, "web"), BINARY, args, input);
const hook = (bench: Bench, root: string, hook_event_name: string, session_id = "bench"): string =>
  command(bench, root, ["hook", "claude"], JSON.stringify({ hook_event_name, session_id }));

/** `size` participants in groups of ten, of which `web` is in the first, `#team`. */
function team(bench: Bench, size = 10, groups = 1): string {
  const root = benchBus(bench);
  const names = ["web", "api", ...times(size - 2).map((index) => `agent-${index}`)];
  return withoutFlushes(() => {
    for (const name of names) library.ensureParticipant(root, name);
    for (const index of times(groups)) {
      const { name } = library.createGroup(root, index === 0 ? "team" : `group-${index}`);
      library.addMember(root, name, ...names.slice(3 * index, 3 * index + 10));
    }
    return root;
  });
}

/** Nine members take turns, and nobody reads. */
function broadcast(root: string, count: number): string {
  const senders = ["api", ...times(8).map((index) => `agent-${index}`)];
  withoutFlushes(() => {
    for (const index of times(count))
      library.sendAnnounce(root, senders[index % senders.length] as string, "#team", { subject: "A subject" });
  });
  return root;
}

/** Writes the files itself, since so many sends would take minutes. */
function fillInbox(root: string, count: number, body = "A body"): string {
  for (const _ of times(count)) {
    const message = compose({ kind: "announce", from: "api", to: { direct: "web" } }, { subject: "A subject", body });
    writeFileSync(join(root, ".agent-bus/participants/web/inbox", `${message.id}.json`), JSON.stringify(message));
  }
  return root;
}

async function unreadMail(bench: Bench, [none, broadcasts, inbox]: readonly string[]): Promise<Row[]> {
  const rows: Row[] = [];
  const looks: [string, (root: string) => string][] = [
    ["list", (root) => command(bench, root, ["list"])],
    ["status", (root) => command(bench, root, ["status"])],
    ...["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"].map(
      (name): [string, (root: string) => string] => [`${name} hook`, (root) => hook(bench, root, name)],
    ),
  ];
  const list =
    (root = ""): Timed =>
    () =>
      exec(bench, root, bench.floor, ["list", `${root}/.agent-bus/participants/web`]);
  for (const [name, look] of looks) {
    const on =
      (root = ""): Timed =>
      () =>
        look(root);
    const [baseline, behind, full, started, listed] = await race(
      bench.rounds,
      on(none),
      on(broadcasts),
      on(inbox),
      list(none),
      list(inbox),
    );
    rows.push(
      { name: `${name}, 10,000 unread broadcasts`, measured: behind, baseline, against: "none", target: 2 },
      {
        name: `${name}, 100,000 in an inbox`,
        measured: full,
        baseline: baseline + listed - started,
        against: "none, plus one listing",
        target: 1,
      },
    );
  }
  return rows;
}

async function largeTeam(bench: Bench): Promise<Row[]> {
  const [small, large] = [team(bench), team(bench, 2_000, 500)];
  const resumed =
    (root: string): Timed =>
    () =>
      hook(bench, root, "SessionStart");
  const begun = (root: string): Timed => {
    let sessions = 0;
    return {
      prepare: () => hook(bench, root, "SessionEnd", sessions === 0 ? "bench" : `new-${sessions}`),
      run: () => hook(bench, root, "SessionStart", `new-${++sessions}`),
    };
  };
  const rows: Row[] = [];
  for (const [name, start] of Object.entries({ resumed, new: begun })) {
    const [baseline, measured] = await race(bench.rounds, start(small), start(large));
    rows.push({
      name: `start hook of a ${name} session, 2,000 participants`,
      measured,
      baseline,
      against: "10",
      target: 2,
    });
  }
  return rows;
}

async function manyHolds(bench: Bench): Promise<Row> {
  const root = benchBus(bench);
  const kinds = ["/index.ts", "/", "/**/*.ts", "-*.ts"];
  const held = times(10_000).map((index) => `src/part-${index}${kinds[index % kinds.length]}`);
  library.hold(root, "api", held);
  const files = times(200).map((index) => `../src/part-${4 * index}/free.ts`);
  const guard =
    (count: number): Timed =>
    () =>
      command(bench, root, ["guard", ...files.slice(0, count)]);
  const [baseline, measured] = await race(bench.rounds, guard(1), guard(200));
  return { name: "guard of 200 files, 10,000 holds", measured, baseline, against: "one file", target: 3 };
}

/** In MB. The kernel's figure for a process that has ended would include this one's, from which it was forked. */
async function peakMemory(bench: Bench, root: string, ...args: string[]): Promise<number> {
  const child = spawn(BINARY, args, { cwd: join(root, "web"), env: bench.env, stdio: ["ignore", "pipe", "inherit"] });
  let peak = 0;
  const look = (): void =>
    bestEffort(() => {
      peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1] ?? peak);
    });
  const timer = setInterval(look, 5);
  child.stdout.on("data", look);
  const [status] = await once(child, "close");
  clearInterval(timer);
  if (status !== 0) throw new Error(`${args.join(" ")} gave exit ${status}.`);
  return peak / 1024;
}

async function memory(bench: Bench, broadcasts: string, inbox: string): Promise<Row[]> {
  const entry = formatEntry({
    at: "2026-10-18T03:45:12.000Z",
    from: "api",
    kind: "note",
    text: "A conclusion. ".repeat(10),
  });
  const ofBoard = (megabytes: number): Promise<number> => {
    writeFileSync(join(inbox, ".agent-bus/groups/team/board.md"), entry.repeat((megabytes * 1e6) / entry.length));
    return peakMemory(bench, inbox, "board", "team");
  };
  const ofMail = (root: string): Promise<number> => peakMemory(bench, root, "recv");
  const large = (count: number): string => fillInbox(team(bench), count, "x".repeat(1e6));
  // The smaller of each pair is large enough for the garbage collector to have begun its work.
  const figures: [name: string, measured: number, against: string, baseline: number][] = [
    ["reading a 150 MB board", await ofBoard(150), "a 50 MB one", await ofBoard(50)],
    ["recv of 200 messages of 1 MB", await ofMail(large(200)), "50", await ofMail(large(50))],
    ["recv of 100,000 messages", await ofMail(inbox), "10,000", await ofMail(broadcasts)],
  ];
  return figures.map(([name, measured, against, baseline]) => ({
    name: `memory of ${name}`,
    measured,
    baseline,
    against,
    unit: "MB",
    target: 1.2,
  }));
}

export default async function backlog(bench: Bench): Promise<Row[]> {
  const [broadcasts, inbox] = [broadcast(team(bench), 10_000), fillInbox(team(bench), 100_000)];
  return [
    ...(await unreadMail(bench, [team(bench), broadcasts, inbox])),
    ...(await largeTeam(bench)),
    await manyHolds(bench),
    ...(existsSync("/proc/self/status") ? await memory(bench, broadcasts, inbox) : []),
  ];
}
