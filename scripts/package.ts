// Writes dist/lib, which is what the npm package runs. npm calls this before it packs, and on an install from git.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { embedPage, PROJECT, run } from "./compile.ts";
import { NOTICES, pageNotices } from "./release/notices.ts";

const LIB = join("dist", "lib");
const ENTRIES = ["src/main.ts", "src/index.ts"];

const external = Object.keys(manifest.dependencies).map((name) => `--external=${name}`);
const flags = ["--target=node", "--splitting", `--conditions=${embedPage()}`, ...external];

rmSync(join(PROJECT, LIB), { recursive: true, force: true });
run(process.execPath, ["build", ...flags, ...ENTRIES, "--outdir", LIB], "ignore");
run(process.execPath, ["x", "tsc", "-p", "scripts/release/tsconfig.types.json"]);
writeFileSync(join(PROJECT, LIB, NOTICES), await pageNotices());
