import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const SOURCE = join(import.meta.dirname, "../../../src");
const libraries = new Map();
const GLOBALS = ["process", "Date", "Math", "Atomics", "performance", "AbortSignal"].concat(
  ["Timeout", "Interval", "Immediate"].flatMap((timer) => [`set${timer}`, `clear${timer}`]),
);

/** Every copy of the product shares the real packages, since they are large and keep no state. */
export function library(name) {
  if (!libraries.has(name)) libraries.set(name, { default: require(name), ...require(name) });
  return libraries.get(name);
}

/** A bundle that can be loaded many times may not await at its top level, so the program's body becomes a function. */
function asFunction(source) {
  const imports = /^import\s[^;]*;$/gm;
  const body = source.replace(/^#!.*/, "").replace(imports, "");
  return `${source.match(imports)?.join("\n") ?? ""}\nexport async function main() {${body}}`;
}

/**
 * Bundles `entry` into a function that loads a fresh copy of it, over the modules and globals that it is given.
 * A `fault` first replaces some text in one source file.
 */
async function bundle(entry, fault) {
  const edit = (build) =>
    build.onLoad({ filter: /[\\/]src[\\/].*\.ts$/ }, ({ path }) => {
      let contents = readFileSync(path, "utf8");
      if (fault && path.replaceAll("\\", "/").endsWith(fault.file)) {
        const changed = contents.replace(fault.replace, fault.with);
        if (changed === contents) throw new Error(`${fault.file} no longer has: ${fault.replace}`);
        contents = changed;
      }
      return { contents: path === join(SOURCE, "main.ts") ? asFunction(contents) : contents };
    });
  const { outputs } = await Bun.build({
    entrypoints: [entry],
    format: "cjs",
    target: "node",
    packages: "external",
    plugins: [{ name: "edit", setup: edit }],
  });
  const code = (await outputs[0].text())
    // Wrapping hundreds of exports anew for each copy would take most of the time.
    .replace(/__toESM\((require\("[^"]+"\))(, 1)?\)/g, "$1")
    .replace(/\bimport\(("[^"]+")\)/g, "Promise.resolve(require($1))");
  const load = new Function("module", "require", ...GLOBALS, code);
  return (findModule, globals) => {
    const module = {};
    load(module, findModule, ...GLOBALS.map((name) => globals[name] ?? globalThis[name]));
    return module.exports;
  };
}

/** The functions of product.ts, for a Machine. */
export async function bundleProduct(fault) {
  const load = await bundle(join(import.meta.dirname, "product.ts"), fault);
  return (fs, globals) => load((name) => (name === "node:fs" ? fs : library(name)), globals);
}

/** The whole program, for a Computer. A copy exports `main`. */
export function bundleProgram(fault) {
  return bundle(join(SOURCE, "main.ts"), fault);
}
