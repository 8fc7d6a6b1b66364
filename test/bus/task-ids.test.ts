import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, shell } from "../support/bus.ts";
import { finish, planFile } from "../tasks/support.ts";

/** Two projects on a bus that counts as the home bus. */
function twoProjects() {
  const { root } = newBus();
  const marker = join(root, "bus.json");
  writeFileSync(marker, JSON.stringify({ ...JSON.parse(readFileSync(marker, "utf8")), home: true }));
  const [web, api] = ["web", "api"].map((name) => {
    mkdirSync(join(root, name));
    const project = shell(join(root, name));
    project("join", name);
    project("task", "add", `Build ${name}`, "--id", "build");
    return project;
  });
  return { web, api };
}

/** So many new tasks at once make the ended ones move aside. */
function moveEndedAside(author) {
  author("task", "import", planFile(Array.from({ length: 50 }, () => ({ title: "Filler" }))));
}

test("ID#NUMBER names no task when the id is another's", () => {
  const { ann } = newBus("ann");
  for (const id of ["api", "web"]) ann("task", "add", id, "--id", id);
  expect(ann.fails("task", "cancel", "api#2").code).toBe("unknown_task");
  expect(ann("task", "show", "WEB#2").status).toBe("ready");
});

test("reopening an earlier task never leaves two open ones with one id", () => {
  const { ann } = newBus("ann");
  ann("task", "add", "First", "--id", "build");
  finish(ann, "build");
  ann("task", "add", "Second", "--id", "build");
  expect(ann.fails("task", "reopen", "build#1").code).toBe("duplicate_task");
  finish(ann, "build");
  ann("task", "reopen", "build#1");
  expect(ann.fails("task", "add", "Third", "--id", "build").code).toBe("duplicate_task");
  expect(ann("task", "add", "Later", "--after", "build").status).toBe("waiting");
});

test("an id that is too long for a file's name is refused, since it would block every later change", () => {
  const { ann } = newBus("ann");
  expect(ann.fails("task", "add", "Long", "--id", "𠀀".repeat(63)).code).toBe("invalid_name");
  const { id } = ann("task", "add", "Long", "--id", "𠀀".repeat(62));
  finish(ann, id);
  moveEndedAside(ann);
  expect(ann("task", "show", id).status).toBe("done");
});

test("a task that was done again is listed with its new result, although another project has used its id", () => {
  const { web, api } = twoProjects();
  finish(web, "build", "Old");
  finish(api, "build");
  moveEndedAside(api);
  api("task", "reopen", "build");
  web("task", "reopen", "build");
  finish(web, "build", "New");
  moveEndedAside(api);
  expect(web("task", "ls", "--all").tasks.map(({ result }) => result)).toEqual(["New"]);
});

test("a project finds its ended task after gc has removed another project's of that id", () => {
  const { web, api } = twoProjects();
  web("task", "add", "Ship", "--after", "build");
  for (const project of [web, api]) finish(project, "build");
  expect(web("gc", "--older-than", "0s").removed.tasks).toBe(1);
  expect(web("task", "show", "build").title).toBe("Build web");
});
