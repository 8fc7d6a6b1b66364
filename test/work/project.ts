import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { script } from "../agents/support.ts";
import { COMMAND, environment, run, start, until } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { team } from "../team/support.ts";

/** Runs the lines of its prompt that begin with `WORD: `, with `$N` as the count of its turns on that task. */
function agent(id, word, more = {}) {
  const text = `P=$(cat); T=$(printf '%s\\n' "$P" | sed -n 's/^Task \\([^:]*\\):.*/\\1/p' | head -n 1); AGENT=${id}
    echo "$T ${id}" >> "$OUT/${word}"; N=$(grep -c "^$T " "$OUT/${word}"); printf '%s\\n' "$P" > "$OUT/${word}-$T-$N"
    eval "$(printf '%s\\n' "$P" | sed -n 's/^${word}: //p')"`;
  return script(id, text, more);
}

/** A repository with a bus, the agents `one` and `two`, and the reviewer `critic`. */
export function project({ inGit = true, config = {}, agents = {}, files = {} } = {}) {
  const made = team();
  const { root, home, env, top } = made;
  const out = (name) => join(home, "out", name);
  const keyed = agent("one", "DO");
  keyed.command.env = { KEY_OF_ONE: "secret" };
  const configure = (more) => {
    const descriptors = [keyed, agent("two", "DO"), agent("critic", "REVIEW")];
    writeFileSync(made.config, JSON.stringify({ ...more, agents: { descriptors, graceMs: 300, ...agents } }));
  };
  configure(config);
  for (const [name, text] of Object.entries({ "a.txt": "one\n", ".gitignore": "*.log\n", ...files }))
    writeFileSync(join(root, name), text);
  if (inGit) commitAll(root);
  const lines = (name) => (existsSync(out(name)) ? readFileSync(out(name), "utf8").trim().split("\n") : []);
  const args = (flags) => ["work", ...(flags.includes("--agent") ? [] : ["--agent", "one"]), ...flags];
  return {
    ...made,
    out,
    lines,
    configure,
    /** By id: what the agent does, or `{does, review, after, …}`. */
    plan(tasks) {
      const list = Object.entries(tasks).map(([id, task]) => {
        const { does = "true", review = "echo APPROVE", ...rest } = typeof task === "string" ? { does: task } : task;
        return { id, title: `Do ${id}`, body: `DO: ${does}\nREVIEW: ${review}`, ...rest };
      });
      writeFileSync(out("plan.json"), JSON.stringify(list));
      top("task", "import", out("plan.json"));
    },
    work: (...flags) => top.raw(...args(flags)),
    workAsText: (...flags) => run(root, args(flags), { env }),
    startWork: (flags = [], more = {}) => start(root, ["--json", ...args(flags)], { env: { ...env, ...more } }),
    /** `"$@"` in it is this program. */
    startShell: (text) => Bun.spawn(["/bin/sh", "-c", text, "sh", ...COMMAND], { cwd: root, env: environment(env) }),
    turns: () => lines("DO"),
    begun: (count) => until(() => lines("DO").length >= count),
    prompt: (task, turn = 1, word = "DO") => readFileSync(out(`${word}-${task}-${turn}`), "utf8"),
    task: (id) => top("task", "show", id),
    onBranch: (file, branch = "agent-bus/work") => git(root, "show", `${branch}:${file}`),
    commits: () => git(root, "log", "--reverse", "--format=%s", "main..agent-bus/work").split("\n").filter(Boolean),
    branches: () => git(root, "branch", "--format=%(refname:short)").trim().split("\n"),
    worktrees: () => (existsSync(join(home, "worktrees")) ? readdirSync(join(home, "worktrees")) : []),
  };
}
