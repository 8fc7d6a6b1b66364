import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openDisk } from "../../../src/disk/disk.ts";
import { isOurs, tryLock, unlock } from "../../../src/disk/lock.ts";
import { Owner } from "../../../src/disk/owner.ts";

interface Release {
  readonly name: string;
  readonly version: string;
  /** Install scripts are off, so the one that puts the native program in place is run by name. */
  readonly postinstall?: string;
  readonly needsNewNode?: boolean;
  /** Installs with pnpm under these pins: npm takes minutes to resolve DSH, and picks versions that crash it. */
  readonly pins?: Record<string, string>;
}

export const RELEASES = {
  claude: { name: "@anthropic-ai/claude-code", version: "2.1.358", postinstall: "install.cjs" },
  codex: { name: "@openai/codex", version: "0.177.4" },
  codebuddy: { name: "@tencent-ai/codebuddy-code", version: "2.192.0" },
  copilot: { name: "@github/copilot", version: "1.0.102" },
  qwen: { name: "@qwen-code/qwen-code", version: "0.35.1", needsNewNode: true },
  gemini: { name: "@google/gemini-cli", version: "0.72.0" },
  opencode: { name: "opencode-ai", version: "1.19.5", postinstall: "postinstall.mjs" },
  openclaw: { name: "openclaw", version: "2026.9.6", needsNewNode: true },
  dsh: {
    name: "@deepseek-ai/dsh",
    version: "0.1.0-rc.8",
    needsNewNode: true,
    pins: {
      "@deepseek-ai/cordis": "4.0.1",
      "@deepseek-ai/cosmokit": "1.8.2",
      "@deepseek-ai/schemastery": "3.18.1",
      "@deepseek-ai/cordis-plugin-group": "1.0.1",
      "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
      "@deepseek-ai/cordis-plugin-include": "1.0.6",
      "@deepseek-ai/cordis-plugin-loader": "1.0.2",
      "@deepseek-ai/cordis-plugin-timer": "1.1.3",
    },
  },
} satisfies Record<string, Release>;

export type Host = keyof typeof RELEASES;
export const HOSTS = Object.keys(RELEASES) as Host[];

const PNPM: Release = { name: "pnpm", version: "10.34.11" };
const NEW_NODE = "24.16.0";
const CACHE = resolve(process.env.AGENT_BUS_TEST_HOSTS_DIR || join(import.meta.dir, "../../../.cache/hosts"));

/** Whether this run covers `host`: `npm run test:hosts -- codex` leaves the others out. */
export function wanted(host: Host): boolean {
  const named = process.env.AGENT_BUS_TEST_HOSTS;
  return !named || named.split(",").includes(host);
}

/** Installs `host` unless it is cached, and gives the folders that PATH needs to run it. */
export async function install(host: Host): Promise<string[]> {
  const release: Release = RELEASES[host];
  const node = release.needsNewNode ? await newNode() : dirname(onPath("node"));
  return [await installPackage(host, release, node), node];
}

function installPackage(id: string, { name, version, postinstall, pins }: Release, node: string): Promise<string> {
  return once(`${id}-${version}`, "node_modules/.bin", async (folder) => {
    const manifest = { private: true, dependencies: { [name]: version }, pnpm: { overrides: pins } };
    writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
    if (pins) {
      const pnpm = join(await installPackage("pnpm", PNPM, node), "pnpm");
      run(folder, [pnpm, "install", "--ignore-scripts", "--ignore-workspace", "--store-dir", ".store"], node);
    } else {
      run(folder, [onPath("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund"], node);
    }
    if (postinstall) run(join(folder, "node_modules", name), ["node", postinstall], node);
  });
}

async function newNode(): Promise<string> {
  const node = onPath("node");
  const version = spawnSync(node, ["--version"], { encoding: "utf8" }).stdout.trim();
  if (Bun.semver.satisfies(version, `^${NEW_NODE} || >=26.1`)) return dirname(node);
  return once(`node-${NEW_NODE}`, "env/bin", async (folder) => {
    const micromamba = Bun.which("micromamba");
    if (!micromamba)
      throw new Error(`Qwen Code, OpenClaw and DSH need Node ${NEW_NODE}. Put it, or micromamba, on PATH.`);
    run(folder, [micromamba, "create", "-y", "-p", join(folder, "env"), "-c", "conda-forge", `nodejs=${NEW_NODE}`]);
  });
}

/** Fills a folder of the cache once, however many processes ask at the same time, and gives its `bin` folder. */
async function once(name: string, bin: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  const stamp = join(folder, ".installed");
  if (existsSync(stamp)) return join(folder, bin);
  mkdirSync(CACHE, { recursive: true });
  const owner = new Owner(openDisk(CACHE)).keepRenewing();
  try {
    while (!isOurs(tryLock(owner, `${folder}.lock`))) await sleep(250);
    if (!existsSync(stamp)) {
      console.error(`Installing ${name} into ${CACHE}`);
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
      await fill(folder);
      writeFileSync(stamp, "");
    }
    unlock(owner, `${folder}.lock`);
    return join(folder, bin);
  } finally {
    owner.close();
  }
}

function onPath(program: string): string {
  const path = Bun.which(program);
  if (!path) throw new Error(`The real agent CLIs need ${program} on PATH.`);
  return path;
}

function run(cwd: string, [command = "", ...args]: string[], node?: string): void {
  const env = { ...process.env, PATH: [node, process.env.PATH].filter(Boolean).join(delimiter) };
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} failed in ${cwd}: ${error?.message ?? stdout + stderr}`);
}
