// Waits for a file that is made while no event is delivered, with a poll so slow that it would never come.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../src/disk/watch.ts";

const [folder, kind] = process.argv.slice(2);
const waitForFile = (place) =>
  waitFor(
    () => [place],
    () => existsSync(join(place, "file")) || undefined,
    { pollMs: () => 3_600_000 },
  );

const waiting = waitForFile(folder);
await Bun.sleep(kind === "own" ? 50 : 1_000);
if (kind === "other") {
  mkdirSync(`${folder}-other`);
  void waitForFile(`${folder}-other`);
  await Bun.sleep(50);
}
writeFileSync(join(folder, "file"), "");
await waiting;
console.log("seen");
process.exit(0);
