// npm run check: the linter on all code, and the type checker on the source.
import { run } from "./compile.ts";

run(process.execPath, ["x", "biome", "check", "--error-on-warnings", "."]);
run(process.execPath, ["x", "tsc", "-p", "."]);
