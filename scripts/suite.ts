import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT } from "./compile.ts";

export interface Tally {
  passed: number;
  failed: number;
  skipped: number;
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

/** Runs test files against `command`, which is the compiled binary when absent. The last argument starts Bun. */
export function runSuite(
  title: string,
  files: readonly string[],
  command?: readonly string[],
  env: Record<string, string> = {},
  [runner = process.execPath, ...leading]: readonly string[] = [],
): Tally {
  console.log(`\n== ${title}`);
  const folder = mkdtempSync(join(tmpdir(), "agent-bus-report-"));
  const report = join(folder, "junit.xml");
  try {
    const args = ["test", "--timeout=120000", "--reporter=junit", `--reporter-outfile=${report}`, ...files];
    const { status } = spawnSync(runner, [...leading, ...args], {
      cwd: PROJECT,
      stdio: ["ignore", "inherit", "inherit"],
      env: { ...process.env, ...env, ...(command && { AGENT_BUS_TEST_COMMAND: JSON.stringify(command) }) },
    });
    const totals =
      readdirSync(folder).length > 0 ? (/<testsuites [^>]*>/.exec(readFileSync(report, "utf8"))?.[0] ?? "") : "";
    const total = (name: string): number => Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)?.[1] ?? 0);
    const [failures, skipped] = [total("failures"), total("skipped")];
    // A file that fails to load is in no count, so the exit code has the last word.
    return { passed: total("tests") - failures - skipped, failed: failures || Number(status !== 0), skipped };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Prints the closing line, and exits by it. */
export function finish(tallies: readonly Tally[]): never {
  const sum = (field: keyof Tally): number => tallies.reduce((total, tally) => total + tally[field], 0);
  console.log(
    `\n${sum("passed")} passed, ${sum("failed")} failed${sum("skipped") ? `, ${sum("skipped")} skipped` : ""}`,
  );
  process.exit(sum("failed") > 0 ? 1 : 0);
}
