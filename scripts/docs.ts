// npm run docs: brings the CLI and MCP references up to date with the operations.
import { writeFileSync } from "node:fs";
import { currentReferences } from "./docs/references.ts";

for (const { path, text } of await currentReferences()) {
  writeFileSync(path, text);
  console.log(`Wrote ${path}`);
}
