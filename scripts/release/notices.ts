import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { embedPage, PROJECT } from "../compile.ts";

export const NOTICES = "THIRD-PARTY-NOTICES.txt";
const PAGE = "src/faces/panel/page/main.tsx";

function section(title: string, text: string): string {
  return `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text.trim()}\n`;
}

/** The folder of each package that these import, however indirectly. */
async function bundledPackages(...entries: string[]): Promise<string[]> {
  const entrypoints = entries.map((entry) => join(PROJECT, entry));
  const { metafile } = await Bun.build({ entrypoints, target: "bun", conditions: [embedPage()], metafile: true });
  const folders = Object.keys(metafile?.inputs ?? {}).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  return [...new Set(folders)].sort().map((folder) => resolve(folder));
}

function packageNotice(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"));
  return section(`${name} ${version} (${license})`, texts.join("\n") || "The package ships no text of its licence.");
}

/** The licences of all that an executable holds apart from our own code. */
export async function executableNotices(): Promise<string> {
  const bun = readFileSync(join(PROJECT, "node_modules/bun-types/docs/project/license.mdx"), "utf8");
  return [
    "The agent-bus executables hold the Bun runtime and code from the packages below.\n",
    section(`Bun ${process.versions.bun} (MIT)`, bun.replace(/^---.*?---/s, "")),
    ...(await bundledPackages("src/main.ts", PAGE)).map(packageNotice),
  ].join("\n");
}

/** The npm package depends on the program's libraries, and holds only the page's. */
export async function pageNotices(): Promise<string> {
  const packages = await bundledPackages(PAGE);
  return ["The panel's page holds code from the packages below.\n", ...packages.map(packageNotice)].join("\n");
}
