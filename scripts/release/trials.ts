import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import { PROJECT, run } from "../compile.ts";
import { runSuite, type Tally, testFiles } from "../suite.ts";
import { fetchRuntime } from "./runtime.ts";
import { executableName, isThisSystem, isWindows, TARGETS, type Target } from "./targets.ts";

/** One way in which users get the program. `release` holds the release's files, and `scratch` is empty. */
export interface Trial {
  /** A program without which it is skipped. */
  readonly needs?: string;
  run(release: string, scratch: string): Tally[];
}

/** These start no run: under QEMU the executable cannot start a copy of itself. */
const END_TO_END = testFiles("cli", "mcp");
const JOURNEY = "./test/release/journey.test.ts";
const EVERYWHERE = "./test/system/everywhere.test.ts";
const LIBRARY = "./test/release/library.test.ts";
const DENO = join(PROJECT, "node_modules", "deno", "deno");
const REPOSITORY = `git+${pathToFileURL(PROJECT)}`;

/** Runs a command as a user would type it, with the registry settings of whoever runs the tests. */
function step(cwd: string, PATH: string, [program = "", ...args]: readonly string[]): Tally {
  console.log(`\n== ${[program, ...args].join(" ")}`);
  // These lead back to the npm and Node that started us.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NODE|npm_(?!config_)|npm_config_(local|loglevel))/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS, PATH };
  const { status } = spawnSync(program, args, { cwd, env, stdio: ["ignore", "inherit", "inherit"] });
  return { passed: Number(status === 0), failed: Number(status !== 0), skipped: 0 };
}

/** A PATH that has the system's own tools and, of the runtimes and git, only those named. */
function pathWith(scratch: string, ...kept: string[]): string {
  if (process.platform === "win32") return join(process.env.SystemRoot ?? "", "System32");
  const folder = join(scratch, ["path", ...kept].join("-"));
  mkdirSync(folder);
  const link = (target: string, name: string): void => symlinkSync(target, join(folder, name));
  for (const name of kept) link(Bun.which(name) ?? name, name);
  const linked = new Set<string>();
  for (const system of ["/usr/bin", "/bin"])
    for (const name of readdirSync(system)) {
      if (/^(node|npm|npx|corepack|bun|deno|git)/.test(name) || linked.has(name)) continue;
      link(join(system, name), name);
      linked.add(name);
    }
  return folder;
}

function clone(scratch: string, name: string): string {
  spawnSync("git", ["clone", "--quiet", PROJECT, join(scratch, name)], { stdio: "inherit" });
  return join(scratch, name);
}

/** Installs the package with npm into a new project, or with `--global` into that folder. */
function installed(title: string, scratch: string, spec: string, global = false): Tally[] {
  const [project, PATH] = [join(scratch, "project"), pathWith(scratch, "node", "npm", "git")];
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  const place = global ? ["--global", "--install-links", "--prefix", project] : [];
  const install = step(project, PATH, ["npm", "install", "--no-audit", "--no-fund", ...place, spec]);
  if (install.failed) return [install];
  const command = [join(project, global ? "bin" : "node_modules/.bin", "agent-bus")];
  const env = { AGENT_BUS_TEST_PATH: PATH, AGENT_BUS_TEST_PROJECT: project };
  return [install, runSuite(title, global ? [JOURNEY] : [JOURNEY, LIBRARY], command, env)];
}

/** Each script in a clone of its own, so that it must install what it needs. */
function freshClones(runner: "npm" | "bun", scratch: string): Tally[] {
  const PATH = pathWith(scratch, "git", ...(runner === "npm" ? ["node", "npm"] : ["bun"]));
  return [["build"], ["demo"], ["test", "--", "library", "mcp"]].map(([script = "", ...args]) =>
    step(clone(scratch, script), PATH, [runner, "run", script, ...args]),
  );
}

export const TRIALS: Readonly<Record<string, Trial>> = {
  files: {
    run: (release) => [
      runSuite("The release's files", ["./test/release/files.test.ts"], undefined, { AGENT_BUS_TEST_RELEASE: release }),
    ],
  },
  executable: {
    run(release, scratch) {
      const target = TARGETS.find(isThisSystem) as Target;
      const command = [join(release, executableName(`agent-bus-${target.name}`, target))];
      const env = { AGENT_BUS_TEST_PATH: pathWith(scratch) };
      return [runSuite(`${target.name}, with no Node, Bun or git`, [...END_TO_END, JOURNEY, EVERYWHERE], command, env)];
    },
  },
  arm64: {
    needs: "qemu-aarch64",
    run(release) {
      // Where Debian's libc6-arm64-cross puts the system's libraries.
      const libraries = existsSync("/usr/aarch64-linux-gnu") ? ["-L", "/usr/aarch64-linux-gnu"] : [];
      const command = [Bun.which("qemu-aarch64") as string, ...libraries, join(release, "agent-bus-linux-arm64")];
      return [runSuite("linux-arm64 under QEMU", END_TO_END, command)];
    },
  },
  windows: {
    needs: "wine",
    // The tests themselves run on Bun for Windows, so that they see the paths and processes that the program does.
    run(release, scratch) {
      const runtime = fetchRuntime(TARGETS.find(isWindows) as Target, scratch);
      const bun = { start: ["wine", runtime], drive: "Z:" };
      const command = [`${bun.drive}${join(release, "agent-bus-windows-x64.exe")}`];
      const env = { WINEPREFIX: join(scratch, "wine"), WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml=" };
      const unlisted = runSuite("windows-x64 under Wine", [...END_TO_END, JOURNEY, EVERYWHERE], command, env, bun);
      const powerShell = join(env.WINEPREFIX, "drive_c/windows/system32/WindowsPowerShell/v1.0/powershell.exe");
      const target = ["--target=bun-windows-x64", `--compile-executable-path=${runtime}`, `--outfile=${powerShell}`];
      run(process.execPath, ["build", "--compile", ...target, "test/support/wine-powershell.ts"]);
      return [unlisted, runSuite("The same, with a list of processes", [EVERYWHERE], command, env, bun)];
    },
  },
  tarball: {
    run: (release, scratch) =>
      installed("The npm package", scratch, join(release, `agent-bus-${manifest.version}.tgz`)),
  },
  git: { run: (_, scratch) => installed("Installed from git", scratch, REPOSITORY) },
  "git-global": { run: (_, scratch) => installed("Installed from git, globally", scratch, REPOSITORY, true) },
  deno: {
    run(_, scratch) {
      const [source, PATH] = [clone(scratch, "source"), pathWith(scratch)];
      const deno = (permissions: string): string[] => [DENO, "run", permissions, join(source, "src", "main.ts")];
      const env = { AGENT_BUS_TEST_PATH: PATH };
      return [
        step(source, PATH, [DENO, "install", "--quiet"]),
        runSuite("Deno on a clone", [JOURNEY], deno("-A"), env),
        runSuite("Deno with few permissions", ["./test/release/deno-permissions.test.ts"], deno("-RWES"), env),
      ];
    },
  },
  "clone-npm": { run: (_, scratch) => freshClones("npm", scratch) },
  "clone-bun": { run: (_, scratch) => freshClones("bun", scratch) },
};
