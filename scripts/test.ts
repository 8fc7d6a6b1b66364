// npm test [-- FOLDER…]: builds the binary, and runs the tests against it.
// With --deno or --macos it runs some of them on Deno, or on the code for macOS, in place of that.
// With --retry a test that fails is tried once more, and is named as flaky if it then passes.
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { BINARY, compile, PROJECT, run, SIMULATED_FOLDER } from "./compile.ts";
import { needsPosix } from "./posix-tests.ts";
import { finish, runSuite, type Tally, testFiles } from "./suite.ts";

/** These have a command of their own, since they install or build large things. */
const ELSEWHERE = ["real", "release"];
/** More files at once than there are cores, since most tests spend their time waiting. */
const IN_PARALLEL = `--parallel=${Math.min(availableParallelism() * 2, 12)}`;

const ON_DENO = ["cli/", "mcp/", "dsh/"];
const DENO = [
  join(PROJECT, "node_modules", "deno", process.platform === "win32" ? "deno.exe" : "deno"),
  ...["run", "--quiet", "--allow-all", "--no-lock", join(PROJECT, "src", "main.ts")],
];

/** Sessions, runs, wakes, tasks and locks. */
const ON_MACOS = ["system/", "disk/", "hosts/", "sessions/", "agents/", "team/", "tasks/", "work/", "status/"];
/** Of those, what asks the system for no process and no watch. */
const SAME_ON_MACOS = /setup\/|streams|peer-text|git-hook|disk\/full|tasks\/(list|limits|library|work-api)/;
/** What must still work there when all goes wrong at once. */
const ON_WORST_MACOS = ["system/everywhere"];

const { values, positionals: named } = parseArgs({
  options: { deno: { type: "boolean" }, macos: { type: "boolean" }, retry: { type: "boolean" } },
  allowPositionals: true,
});
const folders =
  named.length > 0 ? named : readdirSync(join(PROJECT, "test")).filter((folder) => !ELSEWHERE.includes(folder));
const all = testFiles(...folders.sort());
const skipped = process.platform === "win32" ? all.filter(needsPosix) : [];
const files = all.filter((file) => !skipped.includes(file));

const under = (prefixes: readonly string[]): string[] =>
  files.filter((file) => prefixes.some((prefix) => file.replaceAll("\\", "/").startsWith(`./test/${prefix}`)));

function runFiles(title: string, some: readonly string[], command?: string[], env?: Record<string, string>): Tally[] {
  return some.length > 0
    ? [runSuite(title, [IN_PARALLEL, `--retry=${values.retry ? 1 : 0}`, ...some], command, env)]
    : [];
}

function runAsMacos(): Tally[] {
  if (process.platform !== "linux") throw new Error("--macos runs only on Linux.");
  run(process.execPath, ["scripts/simulated-macos.ts"]);
  const program = [process.execPath, "--no-env-file", join(SIMULATED_FOLDER, "main.js")];
  const pass = (title: string, prefixes: readonly string[], faults = ""): Tally[] => {
    const some = under(prefixes).filter((file) => !SAME_ON_MACOS.test(file));
    const env = { AGENT_BUS_TEST_SIMULATED: "1", AGENT_BUS_TEST_FAULTS: faults };
    return runFiles(`As on macOS, with ${title}`, some, program, env);
  };
  return [
    ...pass("a changing host name and a late file watch", ON_MACOS),
    ...pass("ps refused, pids reused and no file watch", ON_WORST_MACOS, "no-ps,reused-pids,deaf-watch"),
  ];
}

compile("src/main.ts", BINARY);
// Built now, or each file that needs the last release would build its own.
if (named.length === 0) await import("./released.ts");
for (const file of skipped) console.log(`Skipped, since it needs a POSIX shell: ${file}`);

finish([
  { passed: 0, failed: 0, skipped: skipped.length },
  ...(values.deno || values.macos ? [] : runFiles("The compiled binary", files)),
  ...(values.deno ? runFiles("Deno", under(ON_DENO), DENO) : []),
  ...(values.macos ? runAsMacos() : []),
]);
