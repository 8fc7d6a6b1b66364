import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../compile.ts";
import { type Bench, benchBus, exec, floorFolder, type Row, race } from "./suite.ts";

/** A bus on which mail wakes `sleeper`, whose agent answers at once. */
function boundBus(bench: Bench) {
  const home = mkdtempSync(join(bench.folder, "home-"));
  const descriptors = [{ id: "yes", command: { executable: "/bin/sh", args: ["-c", "cat >/dev/null; echo yes"] } }];
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors }, wake: { maxPerHour: 10_000 } }));
  const inHome = { ...bench, env: { ...bench.env, AGENT_BUS_HOME: home } };
  const root = benchBus(inHome);
  const web = (...args: string[]): string => exec(inHome, join(root, "web"), BINARY, args);
  web("wake", "sleeper", "--agent", "yes");
  const asleep = async (): Promise<void> => {
    while (
      ["wake/due/sleeper", "participants/sleeper/waker"].some((path) => existsSync(join(root, ".agent-bus", path)))
    )
      await Bun.sleep(10);
  };
  return { web, asleep };
}

export default async function wake(bench: Bench): Promise<Row[]> {
  const { web, asleep } = boundBus(bench);
  const [plain, folder] = [join(benchBus(bench), "web"), floorFolder(bench)];
  const [without, unbound] = await race(
    bench.rounds,
    () => exec(bench, plain, BINARY, ["send", "api", "-s", "x"]),
    () => web("send", "api", "-s", "x"),
  );
  const [floor, bound, answered] = await race(
    Math.min(bench.rounds, 7),
    { prepare: asleep, run: () => exec(bench, folder, bench.floor, ["send", folder]) },
    () => web("send", "sleeper", "-s", "x"),
    { prepare: asleep, run: () => web("ask", "sleeper", "-s", "x", "--wait", "1m") },
  );
  await asleep();
  return [
    { name: "send, another being bound", measured: unbound, baseline: without, against: "no binding", target: 1.1 },
    { name: "send that starts a wake", measured: bound, baseline: floor, against: "floor send", target: 3 },
    { name: "ask a sleeper, to its answer", measured: answered, unit: "ms", target: 600 },
  ];
}
