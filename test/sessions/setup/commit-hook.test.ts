import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newBus } from "../../support/bus.ts";
import { commitAll } from "../../support/git.ts";

test("--remove gives the user's hook back after a setup that was killed once it had renamed it", () => {
  const { root, top } = newBus("web");
  commitAll(root);
  const [hook, theirs] = [join(root, ".git/hooks/pre-commit"), '#!/usr/bin/awk -f\nBEGIN { print "theirs" }\n'];
  writeFileSync(hook, theirs, { mode: 0o755 });
  top("setup", "git");
  rmSync(hook);
  top("setup", "git", "--remove");
  expect(readdirSync(dirname(hook)).filter((name) => !name.endsWith(".sample"))).toEqual(["pre-commit"]);
  expect(readFileSync(hook, "utf8")).toBe(theirs);
});
