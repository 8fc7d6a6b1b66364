import { relative } from "node:path";
import { BINARY, compile, PROJECT } from "./compile.ts";

compile("src/main.ts", BINARY);
console.log(`Built ${relative(PROJECT, BINARY)}`);
