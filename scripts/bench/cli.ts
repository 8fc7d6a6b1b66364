// Every verb of the bus as a process: against the floor on a new bus, and on a large bus against a new one.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "../../src/index.ts";
import { BINARY } from "../compile.ts";
import { atHomeOf, crowdedBus, finishedRun, largeBus, smallBus } from "./buses.ts";
import { bareSend } from "./floor.ts";
import { type Bench, exec, floorFolder, type Row, race, type Timed } from "./suite.ts";
import { after, answeredAsk, mailWeb } from "./traffic.ts";

const MEGABYTE = 'A line of a build log, with 中文 and "quotes".\n'.repeat(20_000);

interface Case {
  readonly name: string;
  /** The floor's job that it is held against; starting and printing a line when absent. */
  readonly floor?: "send" | "recv" | "state";
  readonly target?: number;
  readonly stdin?: string;
  /** The body of a message that waits for the floor's `recv` too. */
  readonly waiting?: string;
  /** Its output grows with the number of participants, groups or runs. */
  readonly listsAll?: boolean;
  /** Readies the bus, and gives the arguments, which run in web's folder. */
  args(root: string, bench: Bench): string[];
}

const askWeb = (root: string): string => library.sendAsk(root, "api", "web", { subject: "Done?" }).id;
let serial = 0;

/** An empty group, in place of the last one made on that bus. */
function newGroup(root: string): string {
  for (const name of readdirSync(join(root, ".agent-bus", "groups")))
    if (/^(new|renamed)-/.test(name)) library.deleteGroup(root, name);
  return library.createGroup(root, `new-${serial++}`).name;
}

function answerOpenAsks(root: string): void {
  for (const { id } of library.pending(root, "api").to_me) library.sendAnswer(root, "api", id, { subject: "Yes" });
}

const CASES: readonly Case[] = [
  { name: "recv, empty", floor: "recv", target: 1.3, args: () => ["recv"] },
  {
    name: "recv, 1 message",
    floor: "recv",
    target: 1.3,
    waiting: "A body",
    args: (root) => after(mailWeb(root), ["recv"]),
  },
  {
    name: "recv, 1 MB",
    floor: "recv",
    target: 1.3,
    waiting: MEGABYTE,
    args: (root) => after(mailWeb(root, MEGABYTE), ["recv", "--json"]),
  },
  { name: "list", listsAll: true, args: () => ["list"] },
  { name: "send", floor: "send", target: 1.3, args: () => ["send", "api", "-s", "A subject", "-b", "A body"] },
  {
    name: "send, 1 MB",
    floor: "send",
    target: 1.3,
    stdin: MEGABYTE,
    args: () => ["send", "api", "-s", "A subject", "-b", "-"],
  },
  { name: "send #group", floor: "send", target: 1.3, args: () => ["send", "#team", "-s", "A subject"] },
  { name: "state, change", floor: "state", target: 1.3, args: () => ["state", "--now", "Rendering"] },
  { name: "state, read", target: 1.3, args: () => ["state", "api"] },
  { name: "pending", args: () => ["pending"] },
  { name: "ask", floor: "send", args: (root) => after(answerOpenAsks(root), ["ask", "api", "-s", "Done?"]) },
  { name: "answer", floor: "send", args: (root) => ["answer", askWeb(root), "-s", "Yes"] },
  { name: "wait, answered", args: (root) => ["wait", answeredAsk(root)] },
  {
    name: "deliver, 1 MB",
    floor: "send",
    args: (root) => after(writeFileSync(join(root, "file"), MEGABYTE), ["deliver", "api", "--file", "../file"]),
  },
  { name: "show", args: (root) => ["show", mailWeb(root)] },
  { name: "log", args: () => ["log"] },
  { name: "whoami", args: () => ["whoami"] },
  { name: "init, again", args: (root) => ["init", "--root", root] },
  { name: "join, again", args: (root) => after(library.collect(root, "web"), ["join", "web"]) },
  { name: "leave", floor: "state", args: (root) => ["leave", library.ensureParticipant(root, "guest").name] },
  { name: "group ls", listsAll: true, args: () => ["group", "ls"] },
  { name: "group show", args: () => ["group", "show", "team"] },
  { name: "group create", floor: "state", args: () => ["group", "create", "team", "--purpose", `Purpose ${serial++}`] },
  { name: "group add", floor: "state", args: (root) => ["group", "add", newGroup(root), "web"] },
  {
    name: "group rm",
    floor: "state",
    args: (root) => ["group", "rm", library.addMember(root, newGroup(root), "web").name, "web"],
  },
  { name: "group rename", floor: "state", args: (root) => ["group", "rename", newGroup(root), `renamed-${serial++}`] },
  { name: "group delete", floor: "state", args: (root) => ["group", "delete", newGroup(root)] },
  { name: "board, read", args: () => ["board", "team"] },
  { name: "board, write", floor: "state", args: () => ["board", "team", "-m", "A conclusion"] },
  { name: "hold", floor: "state", args: () => ["hold", "src/app.ts"] },
  { name: "holds", args: () => ["holds"] },
  { name: "guard", args: () => ["guard", "src/app.ts"] },
  { name: "release", floor: "state", args: (root) => after(library.hold(root, "web", ["x.ts"]), ["release"]) },
  { name: "wake, list", args: () => ["wake"] },
  { name: "completion", args: () => ["completion", "bash"] },
  { name: "setup, dry run", args: () => ["setup", "claude", "--dry-run"] },
  { name: "agents probe, cached", args: () => ["agents", "probe"] },
  { name: "agents status", listsAll: true, args: () => ["agents", "status"] },
  ...["wait", "output", "usage", "cancel"].map(
    (verb): Case => ({
      name: `agents ${verb}, ended`,
      args: (root, bench) => ["agents", verb, finishedRun(bench, root)],
    }),
  ),
];

function onBus(bench: Bench, root: string, { args, stdin }: Case): Timed {
  let prepared: string[] = [];
  return {
    prepare() {
      prepared = args(root, bench);
    },
    run: () => exec(atHomeOf(bench, root), join(root, "web"), BINARY, prepared, stdin),
  };
}

function onFloor(bench: Bench, { floor, stdin, waiting }: Pick<Case, "floor" | "stdin" | "waiting">): Timed {
  const folder = floorFolder(bench);
  return {
    prepare: () => waiting && bareSend(folder, waiting),
    run: () => exec(bench, folder, bench.floor, floor ? [floor, folder, ...(stdin ? ["-"] : [])] : [], stdin),
  };
}

async function manyHolds(bench: Bench): Promise<Row> {
  const root = smallBus(bench);
  library.hold(
    root,
    "api",
    Array.from({ length: 1_000 }, (_, index) => `src/part-${index}/${index % 10 ? "index.ts" : "**/*.ts"}`),
  );
  const guard = onBus(bench, root, { name: "", args: () => ["guard", "../src/free/index.ts"] });
  const [measured, baseline] = await race(bench.rounds, guard, onFloor(bench, {}));
  return { name: "guard, 1,000 holds", measured, baseline, against: "floor start", target: 2 };
}

async function search(bench: Bench, large: string): Promise<Row> {
  const [measured, baseline] = await race(
    3,
    () => exec(bench, large, BINARY, ["search", "nowhere to be found"]),
    () => exec(bench, large, "sh", ["-c", "grep -r 'nowhere to be found' .agent-bus; [ $? = 1 ]"]),
  );
  return { name: "search, 100,000 messages", measured, baseline, against: "grep -r", target: 1.5 };
}

/** These two read the whole bus, and have no floor. */
async function upkeep(bench: Bench, large: string): Promise<Row[]> {
  const timed = (...args: string[]): Timed => onBus(bench, large, { name: "", args: () => args });
  const [doctor, gc] = await race(1, timed("doctor"), timed("gc", "--dry-run"));
  return [
    { name: "doctor, large bus", measured: doctor },
    { name: "gc --dry-run, large bus", measured: gc },
  ];
}

export default async function cli(bench: Bench): Promise<Row[]> {
  const [small, crowded, large] = [smallBus(bench), crowdedBus(bench), largeBus(bench)];
  const rows = [await search(bench, large), await manyHolds(bench), ...(await upkeep(bench, large))];
  for (const each of CASES) {
    const { name, floor = "start", target = 1.5, listsAll } = each;
    const timed = [onFloor(bench, each), onBus(bench, small, each), onBus(bench, large, each)] as const;
    const [onTheFloor, onSmall, onLarge, onCrowded] = await race(
      bench.rounds,
      ...timed,
      ...(listsAll ? [onBus(bench, crowded, each)] : []),
    );
    rows.push(
      { name, measured: onSmall, baseline: onTheFloor, against: `floor ${floor}`, target },
      {
        name: `${name}, large bus`,
        measured: onLarge,
        baseline: onCrowded ?? onSmall,
        against: "new bus",
        target: 1.2,
      },
    );
  }
  return rows;
}
