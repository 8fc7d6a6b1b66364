import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pageAssets } from "../src/faces/panel/bundle-page.ts";

export const PROJECT = join(import.meta.dirname, "..");
export const BINARY = join(PROJECT, "dist", process.platform === "win32" ? "agent-bus.exe" : "agent-bus");
export const ORDER_FOLDER = join(PROJECT, "scripts", "order");
export const SIMULATED_FOLDER = join(PROJECT, ".cache", "simulated-macos");

/** Runs a program in the project folder, and ends this script if it fails. */
export function run(command: string, args: readonly string[], stdout: "inherit" | "ignore" = "inherit"): void {
  const { status, error } = spawnSync(command, args, { cwd: PROJECT, stdio: ["ignore", stdout, "inherit"] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** Bundles the panel's page, and gives the import condition that takes it in. Every build of src/main.ts needs this. */
export function embedPage(): string {
  mkdirSync(join(PROJECT, ".cache"), { recursive: true });
  const source = `export const pageAssets = () => (${JSON.stringify(pageAssets())});\n`;
  writeFileSync(join(PROJECT, ".cache", "page-assets.js"), source);
  return "embedded";
}

/** Builds an executable for this system, or for `other` from its copy of Bun. */
export function compile(entry: string, outfile: string, other?: { target: string; runtime: string }): void {
  run(process.execPath, ["scripts/executable.ts", entry, outfile, ...(other ? [other.target, other.runtime] : [])]);
}
