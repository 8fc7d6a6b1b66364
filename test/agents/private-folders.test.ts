// Whoever can write the config or the private store decides what runs may do.
import { expect, test } from "bun:test";
import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../support/bus.ts";
import { bridge, ECHO, standIn } from "./support.ts";

const descriptors = [ECHO, standIn("claude"), standIn("codex")];
const REFUSED = { code: "run_refused", message: expect.stringContaining("which decides what runs may do") };

test("a run that may edit is refused in a folder that holds the private store, and leaves nothing behind", () => {
  const agents = bridge({ descriptors });
  for (const agent of ["fake-claude", "fake-codex"])
    for (const cwd of [agents.dir, agents.home, join(agents.home, "runs")])
      expect(agents.fails("run", agent, "hi", "--cwd", cwd)).toMatchObject(REFUSED);
  expect(agents("status").sessions).toEqual([]);
});

test("so is one in a folder that the config is a link to, or that storeDir names", () => {
  const agents = bridge({ descriptors });
  const [dotfiles, link] = [join(agents.dir, "dotfiles"), join(agents.home, "config.json")];
  mkdirSync(dotfiles);
  renameSync(link, join(dotfiles, "bus.json"));
  symlinkSync(join(dotfiles, "bus.json"), link);
  expect(agents.fails("run", "fake-claude", "hi", "--cwd", dotfiles)).toMatchObject(REFUSED);
  agents.configure({ descriptors, storeDir: join(agents.project, "store") });
  expect(agents.fails("run", "fake-claude", "hi")).toMatchObject(REFUSED);
});

test("such a wake is refused as it is granted", () => {
  const { project, dir, env } = bridge({ descriptors });
  run(project, ["init"], { env });
  const grant = ["--json", "wake", "api", "--agent", "fake-claude", "--cwd", dir, "--permission"];
  expect(run(project, [...grant, "edit"], { env }).error).toMatchObject(REFUSED);
  expect(run(project, [...grant, "read-only"], { env }).status).toBe(0);
});

test("a read-only run and a generic agent may work there", () => {
  const agents = bridge({ descriptors });
  expect(agents.finish("echo", "hi", "--cwd", agents.dir).status).toBe("completed");
  expect(agents("run", "fake-claude", "hi", "--cwd", agents.dir, "--permission", "read-only").cwd).toBe(agents.dir);
});
