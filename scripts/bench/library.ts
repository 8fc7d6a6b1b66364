// The library, in this process, against the bare system calls of the protocol.
import * as library from "../../src/index.ts";
import { largeBus, smallBus } from "./buses.ts";
import { protocolRound } from "./floor.ts";
import { type Bench, floorFolder, type Row, race } from "./suite.ts";

const LOADS = [
  ["1 message", 1, "A body"],
  ["100 messages", 100, "A body"],
  ["1 MB", 1, "A line of a build log.\n".repeat(43_000)],
] as const;

export default async function inProcess(bench: Bench): Promise<Row[]> {
  const [small, large, folder] = [smallBus(bench), largeBus(bench), floorFolder(bench)];
  const rows: Row[] = [];
  for (const [load, count, body] of LOADS) {
    const onBus = (root: string) => ({
      prepare: () => library.collect(root, "api"),
      run() {
        for (let index = 0; index < count; index++)
          library.sendAnnounce(root, "web", "api", { subject: "A subject", body });
        library.collect(root, "api");
      },
    });
    const [bare, onSmall, onLarge] = await race(
      count > 1 ? Math.ceil(bench.rounds / 4) : bench.rounds * 4,
      () => protocolRound(folder, Array(count).fill(body)),
      onBus(small),
      onBus(large),
    );
    const name = `send and collect, ${load}`;
    rows.push(
      { name, measured: onSmall, baseline: bare, against: "bare system calls", target: 1.5 },
      { name: `${name}, large bus`, measured: onLarge, baseline: onSmall, against: "new bus", target: 1.2 },
    );
  }
  return rows;
}
