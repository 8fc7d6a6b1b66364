// What a model pays: counts, not times. It needs tmux, installs two real CLIs, and waits out a ten-minute delegation.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { benchBus, McpProcess, type Row, type Suite } from "./suite.ts";

const REQUESTS = [
  ["ask", "an idle agent answers a short ask", 2],
  ["note", "extra for a short note to a busy agent", 0],
  ["short", "a short delegation", 3],
  ["long", "a delegation of ten minutes", 4],
  ["headlessShort", "a short delegation, with no doorbell", 3],
  ["headlessLong", "a delegation of ten minutes, with no doorbell", 4],
] as const;

interface Figures {
  bytes: number;
  lookup: number;
  requests: Record<string, Record<(typeof REQUESTS)[number][0], number>>;
}

const suite: Suite = async (bench) => {
  const server = await new McpProcess(bench, join(benchBus(bench), "web")).initialize();
  const listing = Buffer.byteLength(JSON.stringify(await server.request("tools/list", {})));
  await server.close();
  const printed = execFileSync(process.execPath, [join(import.meta.dirname, "../../test/real/costs/print.ts")], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { bytes, lookup, requests }: Figures = JSON.parse(printed);
  return [
    { name: "added to every Claude Code request", measured: bytes, unit: "bytes", target: 5_000 },
    { name: "Codex looks up our tools", measured: lookup, unit: "characters", target: 14_000 },
    { name: "all of tools/list", measured: listing, unit: "bytes", target: 13_000 },
    ...Object.entries(requests).flatMap(([host, counts]) =>
      REQUESTS.map(
        ([key, name, target]): Row => ({ name: `${host}: ${name}`, measured: counts[key], unit: "requests", target }),
      ),
    ),
  ];
};

export default suite;
