import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../compile.ts";
import { LOCKED } from "./lockfile.ts";

function section(title: string, text: string): string {
  return `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text.trim()}\n`;
}

function licenceTexts(folder: string): string {
  return readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
}

/** The licences of Bun and of every package that an executable may hold. */
export function thirdPartyNotices(): string {
  const bun = readFileSync(join(PROJECT, "node_modules/bun-types/docs/project/license.mdx"), "utf8");
  const packages = Object.entries(LOCKED)
    .filter(([folder, { dev }]) => folder !== "" && !dev)
    .map(([folder, { version, license }]) =>
      section(
        `${folder.split("node_modules/").at(-1)} ${version} (${license})`,
        licenceTexts(join(PROJECT, folder)) || `The package names its licence, ${license}, and ships no text of it.`,
      ),
    );
  return [
    "The agent-bus executables hold the Bun runtime, and code from some of the packages below.\n",
    section(`Bun ${process.versions.bun} (MIT)`, bun.replace(/^---.*?---/s, "")),
    ...packages,
  ].join("\n");
}
