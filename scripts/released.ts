// The executable of release 0.1.0, built from this repository's history the first time that it is needed.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { PROJECT } from "./compile.ts";

const COMMIT = "0dc48406ea9cbd78b75634e143a93079470184b9";
const NAME = process.platform === "win32" ? "agent-bus.exe" : "agent-bus";
const CACHE = join(PROJECT, ".cache", `released-${COMMIT.slice(0, 7)}`);

function step(cwd: string, command: string, ...args: string[]): void {
  // npm needs the user's registry settings, but not those that `npm test` passes down about this project.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)|^npm_config_local/.test(name));
  const options = { cwd, env: Object.fromEntries(inherited), encoding: "utf8" } as const;
  const { status, stdout, stderr, error } = spawnSync(command, args, options);
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed: ${error ?? stdout + stderr}`);
}

/** Only the executable is kept, and it appears in one step, so a build that is cut short is never used. */
function build(): void {
  console.warn(`Building release 0.1.0 into ${CACHE}, once.`);
  mkdirSync(CACHE, { recursive: true });
  const source = mkdtempSync(join(CACHE, "source-"));
  try {
    step(PROJECT, "git", "archive", "--output", join(source, "source.tar"), COMMIT);
    step(source, "tar", "-xf", "source.tar");
    step(source, "npm", "ci", "--include=dev", "--no-audit", "--no-fund");
    step(source, "npm", "run", "build");
    renameSync(join(source, "dist", NAME), join(CACHE, NAME));
  } finally {
    rmSync(source, { recursive: true, force: true });
  }
}

function whyNoBuild(): string | undefined {
  const missing = ["git", "tar", "npm"].find((program) => !Bun.which(program));
  if (missing) return `${missing} is not installed`;
  if (spawnSync("git", ["cat-file", "-e", `${COMMIT}^{commit}`], { cwd: PROJECT }).status !== 0)
    return `this copy has no commit ${COMMIT.slice(0, 7)} (in a shallow clone, run: git fetch --unshallow)`;
  return undefined;
}

function find(): string | undefined {
  if (process.env.AGENT_BUS_TEST_RELEASED) return resolve(process.env.AGENT_BUS_TEST_RELEASED);
  if (!existsSync(join(CACHE, NAME))) {
    const reason = whyNoBuild();
    if (reason) {
      console.warn(
        `The tests beside release 0.1.0 are skipped: ${reason}. AGENT_BUS_TEST_RELEASED can name a built one.`,
      );
      return undefined;
    }
    build();
  }
  return join(CACHE, NAME);
}

/** Its path, or undefined where it cannot be built. */
export const RELEASED = find();
