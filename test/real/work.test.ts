import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { start, until } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { wanted } from "./support/install.ts";
import { writeFile } from "./support/model.ts";
import { put, scratch } from "./support/scratch.ts";

const CHECK = "! grep -rq BROKEN --include=*.txt .";
const PLAN = [
  { id: "left", title: "Write the left half" },
  { id: "right", title: "Write the right half" },
  { id: "crashy", title: "Write through a crash", after: ["left", "right"] },
  { id: "checked", title: "Write what passes", after: ["left", "right"] },
  { id: "last", title: "Write the summary", after: ["crashy", "checked"] },
];

/** By task, then by attempt: the file that the model writes, and its text. */
const WRITES = {
  left: [
    ["shared.txt", "left"],
    ["shared.txt", "left and right"],
  ],
  right: [
    ["shared.txt", "right"],
    ["shared.txt", "left and right"],
  ],
  crashy: ["crash", ["crashy.txt", "survived"]],
  checked: [
    ["checked.txt", "BROKEN"],
    ["checked.txt", "mended"],
  ],
  last: [
    ["last.txt", "draft"],
    ["last.txt", "polished"],
  ],
};

test.if(wanted("claude") && wanted("codex"))(
  "five tasks with a crash, a conflict, a failed check, an objection and a usage limit end as one branch that passes",
  async () => {
    using place = await scratch(["claude", "codex"]);
    const { dir, project, env, models } = place;
    const cli = (...args) => start(project, args, { env }).done;
    const store = join(env.AGENT_BUS_HOME, "runs");
    const read = (...path) => JSON.parse(readFileSync(join(store, ...path), "utf8"));
    const jobOf = (id) =>
      readdirSync(join(store, "work/jobs"))
        .map((file) => read("work/jobs", file))
        .find(({ task }) => task === id);
    const calls = new Map();

    async function reply(request) {
      const [, id] = /Task (\w+): Write/.exec(request.text);
      if (request.text.includes("Review the changes for task"))
        return { text: request.text.includes("+draft") ? "This is only a draft." : "Sound.\nAPPROVE" };
      if (id === "last" && request.wire === "responses") return { status: 429 };
      const { attempt, worktree, turn } = jobOf(id);
      const step = WRITES[id][attempt - 1];
      if (step === "crash") {
        const members = await until(
          () => read("active", turn.run).members.length > 0 && read("active", turn.run).members,
        );
        for (const { pid } of members.slice(0, 1)) process.kill(pid, "SIGKILL");
        return new Promise(() => {});
      }
      const key = `${id} ${attempt}`;
      const path = join(worktree.path, step[0]);
      // Claude Code writes over no file that it has not read.
      const readFirst =
        request.wire === "anthropic" && existsSync(path) ? [{ tool: "Read", input: { file_path: path } }] : [];
      if (!calls.has(key)) calls.set(key, [...readFirst, writeFile(path, step[1])(request)]);
      return calls.get(key).shift() ?? { text: `I wrote ${step[0]} for ${id}.` };
    }
    models.claude.otherwise = models.codex.otherwise = reply;

    await cli("init");
    git(project, "add", "-A");
    git(project, "commit", "-qm", "First");
    put(join(dir, "plan.json"), PLAN);
    await cli("task", "import", join(dir, "plan.json"));
    const { status, stdout, stderr } = await cli(
      "work",
      "--agent",
      "codex",
      "--agent",
      "claude",
      "--check",
      CHECK,
      "--review",
      "claude",
    );
    if (process.env.AGENT_BUS_TEST_VERBOSE) console.error(stdout);

    expect([status, stderr, stdout]).toEqual([0, "", expect.stringContaining("5 tasks done")]);
    for (const event of [
      /(left|right) The changes conflict with agent-bus\/work in: shared.txt/,
      /crashy The run \S+ of \w+ failed/,
      /checked The check .* exited with code 1/,
      /last codex has reached its usage limit/,
      /last The reviewer claude objected/,
    ])
      expect(stdout).toMatch(event);
    const { tasks } = (await cli("task", "ls", "--all", "--json")).json;
    expect(tasks.map(({ attempts }) => attempts).sort()).toEqual([1, 2, 2, 2, 2]);
    expect(models.claude.requests.some(({ text }) => text.includes("I wrote crashy.txt for crashy."))).toBe(true);

    expect(git(project, "branch", "--format=%(refname:short)").trim().split("\n")).toHaveLength(2);
    expect(git(project, "rev-list", "--count", "HEAD..agent-bus/work")).toBe("5\n");
    git(project, "merge", "-q", "agent-bus/work");
    const files = ["shared", "crashy", "checked", "last"].map((name) =>
      readFileSync(join(project, `${name}.txt`), "utf8").trim(),
    );
    expect(files).toEqual(["left and right", "survived", "mended", "polished"]);
    expect(Bun.spawnSync(["/bin/sh", "-c", CHECK], { cwd: project, env }).exitCode).toBe(0);
  },
  600_000,
);
