import * as library from "../../src/index.ts";
import { type Bench, benchBus, exec } from "./suite.ts";

const PARTICIPANTS = 200;
const GROUPS = 50;
const MESSAGES = 100_000;
const WORDS = "schema migration render queue overlay deploy contract frame cache token review build".split(" ");

/** Seeded, so that every run times the same text. */
function sentence(seed: number, words: number): string {
  return Array.from({ length: words }, (_, index) => WORDS[(seed * 31 + index * index * 7) % WORDS.length]).join(" ");
}

/** A new bus on which `web` and `api` are in `#team`, which has a board entry. */
export function smallBus(bench: Bench): string {
  const root = benchBus(bench);
  library.createGroup(root, "team");
  library.addMember(root, "team", "web", "api");
  library.appendBoard(root, "team", { from: "web", text: "The format is final." });
  for (let index = 0; index < 20; index++) library.sendAnnounce(root, "web", "api", { subject: sentence(index, 5) });
  library.collect(root, "api");
  return root;
}

/** As `smallBus`, with as many participants and groups as the large one, and no history. */
export function crowdedBus(bench: Bench): string {
  return withoutFlushes(() => {
    const root = smallBus(bench);
    for (let index = 2; index < PARTICIPANTS; index++)
      library.ensureParticipant(root, `agent-${index}`, { role: sentence(index, 4) });
    for (let index = 1; index < GROUPS; index++) {
      library.createGroup(root, `group-${index}`);
      library.addMember(root, `group-${index}`, ...[0, 1, 2, 3].map((member) => `agent-${index * 4 + member}`));
    }
    return root;
  });
}

const largeBuses = new WeakMap<Bench, string>();

/** As `crowdedBus`, after 100,000 messages, all read: half of them between `web` and `api`, direct and by broadcast. */
export function largeBus(bench: Bench): string {
  const built = largeBuses.get(bench);
  if (built) return built;
  const root = crowdedBus(bench);
  withoutFlushes(() => {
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

function withoutFlushes<T>(build: () => T): T {
  const before = process.env.AGENT_BUS_FSYNC;
  process.env.AGENT_BUS_FSYNC = "0";
  try {
    return build();
  } finally {
    if (before === undefined) delete process.env.AGENT_BUS_FSYNC;
  }
}
