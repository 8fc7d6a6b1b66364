import { expect, test } from "bun:test";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { newBus } from "../support/bus.ts";
import { team } from "../team/support.ts";
import { finish, planFile } from "./support.ts";

test("the one that a task is for hears when it is ready, and nobody else may take it", () => {
  const { lead, ann, bob } = newBus("lead", "ann", "bob");
  lead("task", "add", "First", "--id", "a");
  lead("task", "add", "Second", "--id", "b", "--after", "a", "--for", "BOB");
  expect(bob.subjects()).toEqual([]);
  finish(ann, "a");
  expect(ann("task", "take").task).toBeNull();
  expect(ann.fails("task", "take", "b").code).toBe("not_owner");
  lead("task", "add", "Another");
  expect(bob("recv").messages).toMatchObject([{ from: "lead", subject: "Task b is ready for you: Second" }]);
  expect(bob("task", "take").task.id).toBe("b");
  lead("task", "import", planFile(["x", "y", "z"].map((title) => ({ title, for: "ann" }))));
  expect(ann.subjects()).toEqual(["3 tasks are ready for you"]);
});

test("one who keeps losing its task is told three times in all", () => {
  const { lead, bob } = newBus("lead", "bob");
  lead("task", "add", "Fix it", "--for", "bob");
  for (let round = 0; round < 4; round++) {
    bob("task", "take");
    bob("leave");
    bob("join", "bob");
  }
  expect(bob.subjects()).toHaveLength(3);
});

test("an author hears of a failure, and once when the last of its tasks has ended", () => {
  const { lead, ann } = newBus("lead", "ann");
  lead(
    "task",
    "import",
    planFile([
      { id: "a", title: "One" },
      { id: "b", title: "Two", after: ["a"] },
    ]),
  );
  ann("task", "add", "Her own", "--id", "own");
  ann("task", "take", "a");
  ann("task", "fail", "a", "-m", "No spec");
  expect(lead("recv").messages).toMatchObject([
    { from: "ann", subject: "Task a failed: One", body: expect.stringContaining("No spec") },
  ]);
  lead("task", "reopen", "a");
  finish(ann, "a");
  expect(lead.subjects()).toEqual([]);
  finish(ann, "b");
  finish(ann, "own");
  expect(lead.subjects()).toEqual(["All your tasks have ended"]);
  expect(ann.subjects()).toEqual([]);
});

test.each([["recv"], ["list"]])("mail that could not be sent blocks no task, and goes out with the next %s", (verb) => {
  const { lead, ann, bob, path } = newBus("lead", "ann", "bob");
  const inbox = path("participants", "bob", "inbox");
  renameSync(inbox, `${inbox}.away`);
  writeFileSync(inbox, "");
  lead("task", "add", "For bob", "--for", "bob");
  lead("task", "add", "For ann", "--for", "ann");
  expect(ann.subjects()).toHaveLength(1);
  rmSync(inbox);
  if (verb !== "recv") ann(verb);
  expect(
    verb === "recv" ? bob.subjects().length : bob("list").participants.find(({ name }) => name === "bob").unread,
  ).toBe(1);
  expect(ann.subjects()).toEqual([]);
});

test("a ready task wakes the sleeper that it is for", async () => {
  const { web, api, top, asleep } = team({
    doer: '"$@" task take >/dev/null && "$@" task done t1 -m Fixed >/dev/null',
  });
  top("wake", "api", "--agent", "doer");
  web("task", "add", "Fix it", "--for", "api");
  expect(web.mail()[0].subject).toBe("All your tasks have ended");
  await asleep("api");
  expect(api("task", "show", "t1")).toMatchObject({ status: "done", owner: "api", result: "Fixed" });
});
