// npm test [-- FOLDER…]: builds the binary, runs the tests against it, then the end-to-end ones again on Deno.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BINARY, compile, PROJECT } from "./compile.ts";
import { finish, runSuite, testFiles } from "./suite.ts";

/** These have a command of their own, since they install or build large things. */
const ELSEWHERE = ["real", "release"];
const END_TO_END = ["cli", "mcp", "dsh"];
const DENO = [
  join(PROJECT, "node_modules", "deno", process.platform === "win32" ? "deno.exe" : "deno"),
  ...["run", "--quiet", "--allow-all", "--no-lock", join(PROJECT, "src", "main.ts")],
];

const named = process.argv.slice(2);
const folders =
  named.length > 0 ? named : readdirSync(join(PROJECT, "test")).filter((folder) => !ELSEWHERE.includes(folder));
const onDeno = testFiles(...folders.filter((folder) => END_TO_END.includes(folder)));

compile("src/main.ts", BINARY);
finish([
  runSuite("The compiled binary", testFiles(...folders)),
  ...(onDeno.length > 0 ? [runSuite("Deno", onDeno, DENO)] : []),
]);
