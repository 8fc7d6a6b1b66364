// npm run release [-- TARGET… --out FOLDER --built FOLDER]: every file of a release, from the npm registry alone.
// With --built, the executables are not compiled but taken from that folder, where each system has put its own.
import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { compile, PROJECT } from "./compile.ts";
import { archive } from "./release/archive.ts";
import { executableNotices, NOTICES } from "./release/notices.ts";
import { npmPack } from "./release/npm.ts";
import { fetchRuntime } from "./release/runtime.ts";
import { verifyPageHashes } from "./release/signature.ts";
import { executableName, isMacos, isThisSystem, TARGETS, type Target } from "./release/targets.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { out: { type: "string" }, built: { type: "string" } },
});
const names = TARGETS.map(({ name }) => name);
const unknown = positionals.find((name) => !names.includes(name));
if (unknown !== undefined) {
  console.error(`No target "${unknown}". Choose from: ${names.join(", ")}`);
  process.exit(1);
}

const out = resolve(PROJECT, values.out ?? "dist");
const checksums: string[] = [];

function ship(file: string): string {
  checksums.push(`${createHash("sha256").update(readFileSync(file)).digest("hex")}  ${basename(file)}\n`);
  console.log(`${basename(file).padEnd(36)}${(statSync(file).size / 1e6).toFixed(1).padStart(6)} MB`);
  return file;
}

function shipText(name: string, text: string, mode = 0o644): string {
  writeFileSync(join(out, name), text, { mode });
  return ship(join(out, name));
}

function shipTarget(target: Target, papers: readonly string[]): void {
  const scratch = mkdtempSync(join(tmpdir(), "agent-bus-release-"));
  try {
    const [stem, contents] = [join(out, `agent-bus-${target.name}`), join(scratch, "contents")];
    const executable = executableName(stem, target);
    if (values.built === undefined) {
      const other = isThisSystem(target) ? undefined : { target: target.name, runtime: fetchRuntime(target, scratch) };
      compile("src/main.ts", executable, other);
    } else {
      copyFileSync(resolve(PROJECT, values.built, basename(executable)), executable);
      chmodSync(executable, 0o755);
    }
    if (isMacos(target)) verifyPageHashes(readFileSync(executable));
    mkdirSync(contents);
    copyFileSync(ship(executable), join(contents, executableName("agent-bus", target)));
    for (const paper of papers) copyFileSync(paper, join(contents, basename(paper)));
    ship(archive(target, contents, stem));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

mkdirSync(out, { recursive: true });
const papers = [join(PROJECT, "LICENSE"), shipText(NOTICES, await executableNotices())];
for (const target of TARGETS)
  if (positionals.length === 0 || positionals.includes(target.name)) shipTarget(target, papers);
for (const name of ["install.sh", "install.ps1"])
  shipText(name, readFileSync(join(PROJECT, "scripts", "install", name), "utf8"), 0o755);
ship(npmPack(".", out));
writeFileSync(join(out, "SHA256SUMS"), checksums.join(""));
console.log(`\nWrote these and SHA256SUMS to ${out}`);
