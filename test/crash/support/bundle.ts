import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const libraries = new Map();
const GLOBALS = ["process", "Date", "Math", "Atomics", "setInterval", "clearInterval"];

/**
 * Bundles src/ into a function that loads a fresh copy of it, over the `node:fs` and globals that it is given.
 * A `fault` first replaces some text in one source file.
 */
export async function bundleProduct(fault) {
  const plant = (build) =>
    build.onLoad({ filter: new RegExp(`${fault.file.replaceAll("/", ".")}$`) }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes(fault.replace)) throw new Error(`${fault.file} no longer has: ${fault.replace}`);
      return { contents: source.replace(fault.replace, fault.with) };
    });
  const { outputs } = await Bun.build({
    entrypoints: [join(import.meta.dirname, "product.ts")],
    format: "cjs",
    target: "node",
    // Shared between the copies, since they are large and keep no state.
    external: ["valibot", "picomatch", "brace-expansion", "@exodus/bytes"],
    plugins: fault ? [{ name: "fault", setup: plant }] : [],
  });
  // Wrapping valibot's hundreds of exports anew for each copy would take a tenth of the time.
  const code = (await outputs[0].text()).replace(/__toESM\((require\("valibot"\))(, 1)?\)/g, "$1");
  const load = new Function("module", "require", ...GLOBALS, code);
  return (fs, globals) => {
    const module = {};
    const library = (name) => libraries.get(name) ?? libraries.set(name, require(name)).get(name);
    load(module, (name) => (name === "node:fs" ? fs : library(name)), ...GLOBALS.map((name) => globals[name]));
    return module.exports;
  };
}
