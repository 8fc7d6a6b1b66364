import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { COMMAND, environment, scratch } from "../support/bus.ts";

/** Runs a shell script in a folder that is a disk of 512 KiB, seen by that script alone. */
function onSmallDisk(script) {
  const mounted = `mount -t tmpfs -o size=512k none "$PWD" && cd "$PWD" || exit 1; ${script}`;
  return spawnSync("unshare", ["--map-root-user", "--mount", "sh", "-c", mounted, "sh", ...COMMAND], {
    cwd: scratch(),
    env: environment(),
    encoding: "utf8",
  });
}

const canMount = process.platform === "linux" && onSmallDisk("true").status === 0;
if (!canMount) console.log("Skipping the full-disk test: it needs Linux and unshare.");

test.if(canMount)("on a full disk a send fails and says so, nothing is lost, and gc makes room", () => {
  const { stdout } = onSmallDisk(`
    {
      "$@" init; "$@" join web; "$@" group create team; "$@" group add team web; "$@" send '#team' -s own
      for each in 1 2 3 4 5; do "$@" send web -s read; done
      "$@" recv; "$@" send web -s unread
      cat /dev/zero > filler
    } > /dev/null
    for command in "send web -s refused" recv "gc --older-than 0s" recv; do "$@" --json $command 2>&1; done`);
  const [send, recv, gc, later] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { error } of [send, recv]) expect(error.message).toContain("The disk is full");
  expect([gc.removed.messages, gc.removed.broadcasts, gc.problems]).toEqual([5, 1, undefined]);
  expect(later.messages).toMatchObject([{ subject: "unread" }]);
});
