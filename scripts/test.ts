// npm test [-- FOLDER…]: builds the binary, runs the tests against it, then some again on Deno and as on macOS.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BINARY, compile, PROJECT, run, SIMULATED_FOLDER } from "./compile.ts";
import { finish, runSuite, type Tally, testFiles } from "./suite.ts";

/** These have a command of their own, since they install or build large things. */
const ELSEWHERE = ["real", "release"];
const END_TO_END = ["cli", "mcp", "dsh"];
const DENO = [
  join(PROJECT, "node_modules", "deno", process.platform === "win32" ? "deno.exe" : "deno"),
  ...["run", "--quiet", "--allow-all", "--no-lock", join(PROJECT, "src", "main.ts")],
];

/** Sessions, runs, wakes and locks: on Linux these run again, on the code for macOS. */
const ON_MACOS = [
  ...["system/", "disk/locks", "disk/watch", "hosts/seats", "hosts/hook", "hosts/doorbell"],
  ...[
    "sessions/ending",
    "sessions/server",
    "agents/stopping",
    "agents/policy",
    "agents/runs",
    "team/wake",
    "team/runs",
  ],
];
/** What must still work there when all goes wrong at once. */
const ON_WORST_MACOS = ["system/everywhere"];

function runAsMacos(title: string, prefixes: readonly string[], faults = ""): Tally[] {
  const files = testFiles(...folders).filter((file) => prefixes.some((prefix) => file.startsWith(`./test/${prefix}`)));
  if (process.platform !== "linux" || files.length === 0) return [];
  run(process.execPath, ["scripts/simulated-macos.ts"]);
  const program = [process.execPath, "--no-env-file", join(SIMULATED_FOLDER, "main.js")];
  const env = { AGENT_BUS_TEST_SIMULATED: "1", AGENT_BUS_TEST_FAULTS: faults };
  return [runSuite(`As on macOS, with ${title}`, files, program, env)];
}

const named = process.argv.slice(2);
const folders =
  named.length > 0 ? named : readdirSync(join(PROJECT, "test")).filter((folder) => !ELSEWHERE.includes(folder));
const onDeno = testFiles(...folders.filter((folder) => END_TO_END.includes(folder)));

compile("src/main.ts", BINARY);
finish([
  runSuite("The compiled binary", testFiles(...folders)),
  ...(onDeno.length > 0 ? [runSuite("Deno", onDeno, DENO)] : []),
  ...runAsMacos("a changing host name and a late file watch", ON_MACOS),
  ...runAsMacos("ps refused, pids reused and no file watch", ON_WORST_MACOS, "no-ps,reused-pids,deaf-watch"),
]);
