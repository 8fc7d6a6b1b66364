// npm test [-- FOLDER…]: builds the binary, runs the tests against it, then some again on Deno and as on macOS.
// With --macos it runs that last part alone.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { BINARY, compile, PROJECT, run, SIMULATED_FOLDER } from "./compile.ts";
import { needsPosix } from "./posix-tests.ts";
import { finish, runSuite, type Tally, testFiles } from "./suite.ts";

/** These have a command of their own, since they install or build large things. */
const ELSEWHERE = ["real", "release"];
const END_TO_END = ["cli", "mcp", "dsh"];
const DENO = [
  join(PROJECT, "node_modules", "deno", process.platform === "win32" ? "deno.exe" : "deno"),
  ...["run", "--quiet", "--allow-all", "--no-lock", join(PROJECT, "src", "main.ts")],
];

/** Sessions, runs, wakes, tasks and locks: on Linux these folders run again, on the code for macOS. */
const ON_MACOS = ["system/", "disk/", "hosts/", "sessions/", "agents/", "team/", "tasks/", "work/", "status/"];
/** Of those, what asks the system for no process and no watch. */
const SAME_ON_MACOS = /setup\/|streams|peer-text|git-hook|disk\/full|tasks\/(list|limits|library|work-api)/;
/** What must still work there when all goes wrong at once. */
const ON_WORST_MACOS = ["system/everywhere"];

function runAsMacos(title: string, prefixes: readonly string[], faults = ""): Tally[] {
  const files = testFiles(...folders).filter(
    (file) => prefixes.some((prefix) => file.startsWith(`./test/${prefix}`)) && !SAME_ON_MACOS.test(file),
  );
  if (process.platform !== "linux" || files.length === 0) return [];
  run(process.execPath, ["scripts/simulated-macos.ts"]);
  const program = [process.execPath, "--no-env-file", join(SIMULATED_FOLDER, "main.js")];
  const env = { AGENT_BUS_TEST_SIMULATED: "1", AGENT_BUS_TEST_FAULTS: faults };
  return [runSuite(`As on macOS, with ${title}`, files, program, env)];
}

const { values, positionals: named } = parseArgs({ options: { macos: { type: "boolean" } }, allowPositionals: true });
const folders =
  named.length > 0 ? named : readdirSync(join(PROJECT, "test")).filter((folder) => !ELSEWHERE.includes(folder));

function runOnThisSystem(): Tally[] {
  compile("src/main.ts", BINARY);
  const all = testFiles(...folders);
  const skipped = process.platform === "win32" ? all.filter(needsPosix) : [];
  for (const file of skipped) console.log(`Skipped, since it needs a POSIX shell: ${file}`);
  const files = all.filter((file) => !skipped.includes(file));
  const onDeno = testFiles(...folders.filter((folder) => END_TO_END.includes(folder))).filter((file) =>
    files.includes(file),
  );
  return [
    { passed: 0, failed: 0, skipped: skipped.length },
    ...(files.length > 0 ? [runSuite("The compiled binary", files)] : []),
    ...(onDeno.length > 0 ? [runSuite("Deno", onDeno, DENO)] : []),
  ];
}

finish([
  ...(values.macos ? [] : runOnThisSystem()),
  ...runAsMacos("a changing host name and a late file watch", ON_MACOS),
  ...runAsMacos("ps refused, pids reused and no file watch", ON_WORST_MACOS, "no-ps,reused-pids,deaf-watch"),
]);
