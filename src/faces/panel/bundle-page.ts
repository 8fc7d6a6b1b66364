import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

export interface PageAssets {
  readonly script: string;
  readonly style: string;
}

/**
 * Bundles page/. This is `#page-assets` only when the program runs from source: a build stores the result and imports
 * that in its place, so it holds the page and not the bundler (see `embedPage` in scripts/compile.ts).
 */
export function pageAssets(): PageAssets {
  const { outputFiles } = buildSync({
    entryPoints: ["page/main.tsx", "page/style.css"].map((path) => fileURLToPath(new URL(path, import.meta.url))),
    outdir: "page",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["es2022", "chrome112", "firefox120", "safari17.5"],
    write: false,
  });
  const text = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  return { script: text(".js"), style: text(".css") };
}
