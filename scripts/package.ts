// Writes dist/lib, which is what the npm package runs. npm calls this before it packs, and on an install from git.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, run } from "./compile.ts";

const LIB = join("dist", "lib");
const ENTRIES = ["src/main.ts", "src/index.ts"];

rmSync(join(PROJECT, LIB), { recursive: true, force: true });
run(
  process.execPath,
  ["build", ...ENTRIES, "--target=node", "--splitting", "--packages=external", "--outdir", LIB],
  "ignore",
);
run(process.execPath, ["x", "tsc", "-p", "scripts/release/tsconfig.types.json"]);
