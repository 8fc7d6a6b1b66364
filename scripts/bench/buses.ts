import { appendFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { type Bench, benchBus, exec } from "./suite.ts";

const PARTICIPANTS = 200;
const GROUPS = 50;
const MESSAGES = 100_000;
const RUNS = 1_000;
const WORDS = "schema migration render queue overlay deploy contract frame cache token review build".split(" ");

/** Seeded, so that every run times the same text. */
function sentence(seed: number, words: number): string {
  return Array.from({ length: words }, (_, index) => WORDS[(seed * 31 + index * index * 7) % WORDS.length]).join(" ");
}

/** Each bus has a user's folder of its own, with its own runs and one agent, `sh`, which runs its prompt. */
export function atHomeOf(bench: Bench, root: string): Bench {
  return { ...bench, env: { ...bench.env, AGENT_BUS_HOME: `${root}-home` } };
}

/** Runs `sh` to its end for `web`, reads the report, and gives the run's id. */
export function finishedRun(bench: Bench, root: string): string {
  const args = ["agents", "run", "sh", "echo done", "--wait", "1m", "--json"];
  const { sessionId } = JSON.parse(exec(atHomeOf(bench, root), join(root, "web"), BINARY, args));
  library.collect(root, "web");
  return sessionId;
}

/** Copies one finished run `count` times, in the store at `home`, and gives the new ids. */
export function copyRun(home: string, first: string, count: number): string[] {
  const record = readFileSync(join(home, "runs", first, "run.json"), "utf8");
  return Array.from({ length: count }, (_, index) => {
    const id = `run-${index.toString(16).padStart(8, "0")}`;
    cpSync(join(home, "runs", first, "output"), join(home, "runs", id, "output"), { recursive: true });
    writeFileSync(join(home, "runs", id, "run.json"), record.replaceAll(first, id));
    appendFileSync(join(home, "runs", "recent"), `${id}\n`);
    return id;
  });
}

function addRuns(bench: Bench, root: string, count: number): void {
  for (const id of copyRun(`${root}-home`, finishedRun(bench, root), count)) {
    library.ensureParticipant(root, id);
    library.leaveBus(root, id);
  }
}

/** A new bus on which `web` and `api` are in `#team`, which has a board entry. */
export function smallBus(bench: Bench): string {
  const root = benchBus(bench);
  mkdirSync(`${root}-home`, { mode: 0o700 });
  const descriptors = [{ id: "sh", command: { executable: "/bin/sh", args: ["-c", 'eval "$(cat)"'] } }];
  writeFileSync(join(`${root}-home`, "config.json"), JSON.stringify({ agents: { descriptors } }));
  library.createGroup(root, "team");
  library.addMember(root, "team", "web", "api");
  library.appendBoard(root, "team", { from: "web", text: "The format is final." });
  for (let index = 0; index < 20; index++) library.sendAnnounce(root, "web", "api", { subject: sentence(index, 5) });
  library.collect(root, "api");
  return root;
}

/** As `smallBus`, with as many participants and groups as the large one, and just enough runs to fill a list. */
export function crowdedBus(bench: Bench): string {
  return withoutFlushes(() => {
    const root = smallBus(bench);
    for (let index = 2; index < PARTICIPANTS; index++)
      library.ensureParticipant(root, `agent-${index}`, { role: sentence(index, 4) });
    for (let index = 1; index < GROUPS; index++) {
      library.createGroup(root, `group-${index}`);
      library.addMember(root, `group-${index}`, ...[0, 1, 2, 3].map((member) => `agent-${index * 4 + member}`));
    }
    addRuns(bench, root, 20);
    return root;
  });
}

const largeBuses = new WeakMap<Bench, string>();

/** As `crowdedBus`, after 1,000 runs and 100,000 messages, all read: half of them between `web` and `api`, direct and by broadcast. */
export function largeBus(bench: Bench): string {
  const built = largeBuses.get(bench);
  if (built) return built;
  const root = crowdedBus(bench);
  withoutFlushes(() => {
    addRuns(bench, root, RUNS);
    for (let index = 0; index < MESSAGES; index++) {
      const draft = { subject: sentence(index, 5), body: sentence(index, 40) };
      const other = `agent-${2 + ((index >> 2) % (PARTICIPANTS - 2))}`;
      library.sendAnnounce(root, "web", ["api", "#team", other, other][index % 4] as string, draft);
      if (index % 100 === 99) library.collect(root, "api");
    }
    for (const { name } of library.list(root).participants) library.collect(root, name);
  });
  exec(bench, root, "sync", []);
  largeBuses.set(bench, root);
  return root;
}

export function withoutFlushes<T>(build: () => T): T {
  const before = process.env.AGENT_BUS_FSYNC;
  process.env.AGENT_BUS_FSYNC = "0";
  try {
    return build();
  } finally {
    if (before === undefined) delete process.env.AGENT_BUS_FSYNC;
  }
}
