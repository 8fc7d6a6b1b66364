import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bestEffort } from "../../errors.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { isWithin, upward } from "../../system/paths.ts";

/**
 * A committed config opens the sandbox to the bus by a relative path. A worktree or a fresh clone has no such folder,
 * and Codex's sandbox then starts no command at all. An empty one will do, and git does not see it.
 */
export function makeWritableRoots(cwd: string): void {
  const top = findCheckout(cwd)?.top ?? cwd;
  for (const folder of [...upward(cwd)].filter((each) => isWithin(each, top)))
    bestEffort(() => {
      const named = /(?<=")(\.\.\/)+\.agent-bus(?=")/.exec(readFileSync(join(folder, ".codex", "config.toml"), "utf8"));
      const root = named && join(folder, ".codex", named[0]);
      if (root && isWithin(root, top)) mkdirSync(root);
    });
}
