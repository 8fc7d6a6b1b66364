import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isInCommandNamespace } from "../src/system/processes/table.ts";
import { PROJECT } from "./compile.ts";

/** In a pid namespace with no session of its own, the program takes itself to be in a sandbox, and gives no notices. */
const IN_OWN_SESSION = isInCommandNamespace() ? ["setsid", "--wait"] : [];

export interface Tally {
  passed: number;
  failed: number;
  skipped: number;
  /** One line for each test that failed, or that passed only when it was tried again. */
  remarks?: readonly string[];
}

interface Runner {
  /** The command that starts Bun. */
  readonly start: readonly string[];
  /** Where it sees our files. Bun for Windows writes its report only to a path with a drive. */
  readonly drive?: string;
}

/** The test files under these folders of `test/`. */
export function testFiles(...folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(PROJECT, "test", folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".test.ts"))
      .sort()
      .map((file) => `./${join("test", folder, file)}`),
  );
}

/** Runs test files against `command`, which is the compiled binary when absent. */
export function runSuite(
  title: string,
  files: readonly string[],
  command?: readonly string[],
  env: Record<string, string> = {},
  { start, drive = "" }: Runner = { start: [process.execPath] },
): Tally {
  console.log(`\n== ${title}`);
  const folder = mkdtempSync(join(tmpdir(), "agent-bus-report-"));
  const report = join(folder, "junit.xml");
  try {
    const args = ["test", "--timeout=120000", "--reporter=junit", `--reporter-outfile=${drive}${report}`, ...files];
    const [program = "", ...before] = [...IN_OWN_SESSION, ...start];
    const { status } = spawnSync(program, [...before, ...args], {
      cwd: PROJECT,
      stdio: ["ignore", "inherit", "inherit"],
      env: { ...process.env, ...env, ...(command && { AGENT_BUS_TEST_COMMAND: JSON.stringify(command) }) },
    });
    const xml = existsSync(report) ? readFileSync(report, "utf8") : "";
    const totals = /<testsuites [^>]*>/.exec(xml)?.[0] ?? "";
    const total = (name: string): number => Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)?.[1] ?? 0);
    const [tests, failed, skipped] = [total("tests"), total("failures"), total("skipped")];
    const remarks = [
      ...failuresIn(xml, "flakyFailure").map((failure) => `FLAKY ${title}: ${failure}`),
      ...failuresIn(xml, "failure").map((failure) => `FAILED ${title}: ${failure}`),
    ];
    // A file that fails to load is in no count, so the exit code has the last word. A run of no test fails too.
    const isBroken = tests === 0 || (status !== 0 && failed === 0);
    if (isBroken) remarks.push(`FAILED ${title}: the runner ended with ${status}, and reported ${tests} tests`);
    return { passed: tests - failed - skipped, failed: failed + Number(isBroken), skipped, remarks };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", quot: '"', apos: "'", amp: "&" };

function failuresIn(junit: string, element: "failure" | "flakyFailure"): string[] {
  const testcase = '<testcase name="([^"]*)"[^>]* file="([^"]*)"[^>]*>';
  const failed = new RegExp(`${testcase}\\s*<${element}(?:[^>]* message="([^"]*)")?`, "g");
  return [...junit.matchAll(failed)].map(([, name, file, message = ""]) =>
    `${file}: ${name}: ${message}`
      .replace(/&(#?\w+);/g, (_, entity) => ENTITIES[entity] ?? " ")
      .replace(/\s+/g, " ")
      .slice(0, 600),
  );
}

/** Prints the failures again, since the end of a long log is what gets read. Then the closing line, and exits by it. */
export function finish(tallies: readonly Tally[]): never {
  const sum = (field: "passed" | "failed" | "skipped"): number =>
    tallies.reduce((total, tally) => total + tally[field], 0);
  for (const remark of tallies.flatMap(({ remarks = [] }) => remarks)) console.log(remark);
  console.log(
    `\n${sum("passed")} passed, ${sum("failed")} failed${sum("skipped") ? `, ${sum("skipped")} skipped` : ""}`,
  );
  process.exit(sum("failed") > 0 ? 1 : 0);
}
