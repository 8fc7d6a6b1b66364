// bun scripts/executable.ts ENTRY OUTFILE [TARGET RUNTIME]: `bun build --compile`, with settings that have no flag.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { embedPage, ORDER_FOLDER } from "./compile.ts";

/**
 * Parts of Bun that src/ never reaches. Some of our libraries look names up at run time, so trimming alone must keep
 * these, at a cost of 25 MB. A program that does reach one stops with an error that names it.
 */
const UNUSED = [
  ...["archive", "color", "cookie", "cron", "csrf", "diff", "fs-router", "glob", "hash", "html-rewriter", "image"],
  ...["json5", "jsonc", "jsonl", "markdown", "toml", "xml", "yaml", "password", "secrets", "semver", "url-pattern"],
  ...["bundler", "interpreter", "macros", "plugin", "reload", "shadow-realm", "ffi", "native-addons", "execve"],
  ...["redis", "s3", "sql", "udp", "http2", "http3", "bun-info", "shell", "terminal", "dialogs"],
  ...["inspector", "profiler", "process-report", "source-maps", "intl", "temporal", "websocket"],
];

/** The MCP SDK needs Ajv only to check the replies to elicitations, which we never send. */
const withoutAjv: Bun.BunPlugin = {
  name: "without-ajv",
  setup(build) {
    const contents = "export class AjvJsonSchemaValidator {}";
    build.onLoad({ filter: /[\\/]validation[\\/]ajv-provider\.js$/ }, () => ({ loader: "js", contents }));
  },
};

const [entry = "", outfile = "", target, runtime] = process.argv.slice(2);

/** The functions that common commands run lie together, so that they touch fewer pages. See order.ts. */
const records = (): string[] =>
  readdirSync(ORDER_FOLDER)
    .sort()
    .map((file) => join(ORDER_FOLDER, file));
const layout = process.env.RECORD_ORDER ? { aotRecordOrder: true } : { aotOrder: entry === "src/main.ts" && records() };

/**
 * Machine code starts fastest and is smallest, but Bun makes it only for the system that it runs on. The others get
 * bytecode, which needs some of UNUSED; and since we may be unable to run them, Bun alone decides what they keep.
 */
const system = target
  ? { target: `bun-${target}` as Bun.Build.CompileTarget, executablePath: runtime, trim: { locales: ["en"] } }
  : { aot: true, ...layout, functionSource: false, trim: { locales: ["en"], remove: UNUSED } };

const compile = {
  ...system,
  outfile,
  // Otherwise the binary would run code that a bunfig.toml or .env in the user's current folder names.
  autoloadBunfig: false,
  autoloadDotenv: false,
  disallowCodeGenerationFromStrings: true,
};

await Bun.build({
  entrypoints: [entry],
  target: "bun",
  format: "esm",
  splitting: true,
  minify: true,
  bytecode: target !== undefined,
  conditions: [embedPage()],
  plugins: [withoutAjv],
  compile,
});

// Written once more in one piece, as an install would: from the page cache that Bun's scattered writes leave, it starts a fifth slower.
const built = readFileSync(outfile);
rmSync(outfile);
writeFileSync(outfile, built, { mode: 0o755 });
