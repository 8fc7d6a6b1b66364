import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pageAssets } from "../src/panel/bundle-page.ts";

export const PROJECT = join(import.meta.dirname, "..");
export const BINARY = join(PROJECT, "dist", process.platform === "win32" ? "agent-bus.exe" : "agent-bus");

/** Runs a program in the project folder, and ends this script if it fails. */
export function run(command: string, args: readonly string[], stdout: "inherit" | "ignore" = "inherit"): void {
  const { status, error } = spawnSync(command, args, { cwd: PROJECT, stdio: ["ignore", stdout, "inherit"] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** Bundles the panel's page, and gives the `bun build` flag that takes it in. Every build of src/main.ts needs this. */
export function embedPage(): string {
  mkdirSync(join(PROJECT, ".cache"), { recursive: true });
  const source = `export const pageAssets = () => (${JSON.stringify(pageAssets())});\n`;
  writeFileSync(join(PROJECT, ".cache", "page-assets.js"), source);
  return "--conditions=embedded";
}

/** Machine code for this system, which starts fastest and is a quarter of the size. */
export const NATIVE = ["--aot", "--trim"];

export function compile(entry: string, outfile: string, mode: readonly string[] = NATIVE): void {
  const flags = [
    "--compile",
    "--format=esm",
    "--splitting",
    "--minify",
    embedPage(),
    // Otherwise the binary would run code that a bunfig.toml or .env in the user's current folder names.
    "--no-compile-autoload-bunfig",
    "--no-compile-autoload-dotenv",
    "--disallow-code-generation-from-strings",
  ];
  run(process.execPath, ["build", ...flags, ...mode, entry, "--outfile", outfile], "ignore");
}
