// bun scripts/simulated-macos.ts: bundles the program as macOS runs it, over stand-ins that misbehave on Linux.
// Only tests use it. The two files are swapped while bundling, so no switch ships.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { embedPage, PROJECT, SIMULATED_FOLDER } from "./compile.ts";

const standIns: Bun.BunPlugin = {
  name: "simulated-macos",
  setup(build) {
    build.onLoad({ filter: /src\/system\/platform\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("process.platform", '"darwin"'),
    }));
    build.onLoad({ filter: /src\/system\/calls\.ts$/ }, () => ({
      contents: readFileSync(join(PROJECT, "test/support/simulated-macos/calls.ts"), "utf8"),
    }));
  },
};

rmSync(SIMULATED_FOLDER, { recursive: true, force: true });
await Bun.build({
  entrypoints: ["src/main.ts", "test/disk/slow-writer.ts", "test/disk/late-watcher.ts"].map((file) =>
    join(PROJECT, file),
  ),
  outdir: SIMULATED_FOLDER,
  naming: { entry: "[name].js" },
  target: "bun",
  splitting: true,
  conditions: [embedPage()],
  plugins: [standIns],
});
