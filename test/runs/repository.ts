import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { team } from "../team/support.ts";

export const GIT = "git -c user.name=t -c user.email=t@example.invalid";

export function project(files = {}, settings = {}) {
  const made = team({}, settings);
  const { root, top } = made;
  const write = (path, text) => {
    mkdirSync(join(root, path, ".."), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const [path, text] of Object.entries({
    "a.txt": "one\n",
    "src/b.txt": "b\n",
    ".gitignore": "*.log\n.env\n",
    ...files,
  }))
    write(path, text);
  commitAll(root);
  return {
    ...made,
    write,
    read: (path) => readFileSync(join(root, path), "utf8"),
    finish(script, ...flags) {
      const { sessionId, result } = top("agents", "run", "sh", script, "--worktree", "--wait", "1m", ...flags);
      return { id: sessionId, text: result.text.trim(), ...result.worktree };
    },
    gc: (...flags) => top("gc", "--older-than", "0", ...flags),
  };
}

export function addSubmodule(root, name = "lib") {
  const origin = scratch();
  writeFileSync(join(origin, "f.txt"), "f\n");
  commitAll(origin);
  git(root, "-c", "protocol.file.allow=always", "submodule", "-q", "add", origin, name);
  git(root, "commit", "-qm", "Add a submodule");
  return origin;
}
