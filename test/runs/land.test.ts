import { expect, test } from "bun:test";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, run, scratch } from "../support/bus.ts";
import { git } from "../support/git.ts";
import { connect } from "../support/mcp.ts";
import { addSubmodule, GIT, project } from "./repository.ts";

test("diff shows new files, and land merges beside the user's own commits and uncommitted changes", () => {
  const { root, home, top, write, read, finish } = project({ "gone.txt": "x\n", "mine.txt": "x\n" });
  const { id } = finish("echo two > a.txt; echo new > 'né w.txt'; rm gone.txt; rm -r src; ln -s a.txt src");
  expect(top("agents", "diff", id).diff).toContain("+new");
  write("theirs.txt", "theirs\n");
  git(root, "add", "theirs.txt");
  git(root, "commit", "-qm", "Theirs");
  write("mine.txt", "unsaved\n");
  expect(top("agents", "land", id, "-m", "Say two")).toMatchObject({
    into: "main",
    files: ["a.txt", "gone.txt", "né w.txt", "src", "src/b.txt"],
  });
  expect([read("src"), read("né w.txt"), git(root, "status", "--porcelain")]).toEqual([
    "two\n",
    "new\n",
    " M mine.txt\n",
  ]);
  expect([git(root, "branch").trim(), readdirSync(join(home, "worktrees"))]).toEqual(["* main", []]);
  expect(git(root, "log", "--format=%s")).toContain("Say two");
  for (const args of [
    ["land", id],
    ["diff", id],
  ])
    expect(top.raw("agents", ...args).error.message).toContain("was landed");
  expect(top.raw("agents", "send", id, "more").status).toBe(1);
});

test("a landing that would conflict or touch uncommitted changes names the files and changes nothing", () => {
  const { root, top, write, finish } = project();
  const { id, path } = finish("echo two > a.txt; echo new > new.txt");
  const state = () => [root, path].map((cwd) => git(cwd, "status", "--porcelain") + git(cwd, "show-ref"));
  const refusal = () => {
    const before = state();
    const { error } = top.raw("agents", "land", id);
    expect([error.code, state()]).toEqual(["land_refused", before]);
    return error.message;
  };
  write("a.txt", "mine\n");
  write("new.txt", "mine\n");
  expect(refusal()).toContain("uncommitted changes to: a.txt, new.txt");
  git(root, "commit", "-qam", "Mine");
  expect(refusal()).toContain("conflicts with main in: a.txt");
  expect([top("agents", "discard", id).discarded, top("agents", "discard", id).discarded]).toEqual([true, false]);
  expect([existsSync(path), git(root, "branch").trim()]).toEqual([false, "* main"]);
});

test("landing leaves out secrets, large files and nested repositories, even from the agent's commits, and keeps them", () => {
  const { root, top, finish } = project();
  const { id, path } = finish(
    `: > .gitignore; echo KEY > .env; head -c 11000000 /dev/zero > big; echo two > a.txt; git add -A; ${GIT} commit -qm x; git init -q inner; echo x > inner/x`,
  );
  expect(top("agents", "land", id)).toMatchObject({
    files: [".gitignore", "a.txt"],
    leftOut: [
      { path: ".env", why: "ignored" },
      { path: "big", why: "over 10 MiB" },
      { path: "inner/", why: "nested repository" },
    ],
    kept: { path },
  });
  expect([git(root, "log", "--oneline", "main", "--", ".env", "big"), existsSync(join(path, "inner/x"))]).toEqual([
    "",
    true,
  ]);
});

test("our git runs no hook or program that the run wrote, and is not misled by a hook's variables", () => {
  const { root, home, top, write, read, finish } = project({ "a.txt": "1\n2\n3\n4\n5\n" });
  const mark = join(home, "ran");
  const keys = [
    "core.fsmonitor",
    "filter.x.clean",
    "filter.x.smudge",
    "merge.x.driver",
    "diff.x.textconv",
    "diff.external",
    "gpg.program",
  ];
  const plant = `printf '#!/bin/sh\\ntouch ${mark}\\n' > $OUT/p; chmod +x $OUT/p; for k in ${keys.join(" ")}; do git config $k $OUT/p; done
    for h in post-checkout post-merge pre-commit reference-transaction post-index-change; do cp $OUT/p ${root}/.git/hooks/$h; done
    git config commit.gpgSign true; echo '* filter=x merge=x diff=x' > .gitattributes; printf 'one\\n2\\n3\\n4\\n5\\n' > a.txt`;
  git(root, "tag", "first");
  write("a.txt", "1\n2\n3\n4\nfive\n");
  write(".git/info/attributes", "* merge=x\n");
  git(root, "commit", "-qam", "Five");
  const { id } = finish(plant, "--base", "first");
  const inHook = top.with({ GIT_DIR: join(home, "nowhere"), GIT_INDEX_FILE: join(home, "index") });
  inHook("agents", "diff", id);
  inHook("agents", "land", id);
  finish("echo x > c.txt");
  inHook("gc", "--older-than", "0");
  expect([read("a.txt"), existsSync(mark)]).toEqual(["one\n2\n3\n4\nfive\n", false]);
});

test("a run cannot land a run that it did not start", () => {
  const { top, finish, read } = project();
  const { id } = finish("echo two > a.txt");
  const { result } = top("agents", "run", "sh", `"$@" agents land ${id} 2>&1; true`, "--wait", "1m");
  expect([result.text.includes("did not start"), read("a.txt")]).toEqual([true, "one\n"]);
});

test("a run may remove a submodule, and an ignored file of the user's is never written over", () => {
  const { root, top, write, read, finish } = project();
  addSubmodule(root);
  expect(top("agents", "land", finish("git rm -q lib").id)).toEqual(
    expect.not.objectContaining({ kept: expect.anything() }),
  );
  expect(git(root, "ls-files", "lib")).toBe("");
  git(root, "checkout", "-qb", "other");
  write("a.log", "theirs\n");
  git(root, "add", "-f", "a.log");
  git(root, "commit", "-qm", "Log");
  git(root, "checkout", "-q", "main");
  write("a.log", "mine\n");
  const { error } = top.raw("agents", "land", finish("touch b", "--base", "other").id);
  expect([error.message, read("a.log")]).toEqual([expect.stringContaining("a.log"), "mine\n"]);
});

test("over MCP an agent pages through a diff, lands one run, is told of another's conflict, and discards it", async () => {
  const { root, env, read, finish } = project();
  const [first, second] = [finish("seq 30000 > a.txt; echo x > notes.log"), finish("echo two > a.txt")];
  await using mcp = await connect(root, [], { env });
  const call = (action, { id }, more = {}) => mcp.call("agents_worktree", { action, sessionId: id, ...more });
  const pages = [await call("diff", first)];
  while (pages.at(-1).nextOffset) pages.push(await call("diff", first, { offset: pages.at(-1).nextOffset }));
  expect([
    pages.length > 1,
    pages
      .map(({ diff }) => diff)
      .join("")
      .match(/^\+\d+$/gm).length,
  ]).toEqual([true, 30_000]);
  expect(await call("land", first, { message: "Count" })).toMatchObject({
    files: ["a.txt"],
    kept: { path: first.path },
  });
  expect([git(root, "log", "-1", "--format=%s"), readdirSync(first.path)]).toEqual(["Count\n", ["notes.log"]]);
  expect(await mcp.fails("agents_worktree", { action: "land", sessionId: second.id })).toContain("in: a.txt");
  for (const run of [first, second]) expect(await call("discard", run)).toMatchObject({ discarded: true });
  expect([read("a.txt").endsWith("30000\n"), existsSync(first.path), git(root, "branch")]).toEqual([
    true,
    false,
    "* main\n",
  ]);
});

test("over MCP an agent cannot land or discard a run of another project", async () => {
  const { env, finish } = project();
  const { id, path } = finish("echo two > a.txt");
  await using mcp = await connect(project().root, [], { env });
  for (const action of ["land", "discard"]) await mcp.fails("agents_worktree", { action, sessionId: id });
  expect(existsSync(path)).toBe(true);
});

test.if(process.platform === "linux")(
  "an ignored file whose name is not UTF-8 is kept, and holds up no landing",
  () => {
    const { top, finish } = project({ ".gitignore": "node_modules\n" });
    const { id, path } = finish(
      `mkdir node_modules; touch n node_modules/.package-lock.json "node_modules/$(printf '\\377')"`,
    );
    expect(top("agents", "land", id)).toMatchObject({ files: ["n"], kept: { path } });
    expect(readdirSync(join(path, "node_modules"))).toHaveLength(1);
  },
);

test("a landing that git leaves half done names the files that it wrote", () => {
  const { root, env, top, read, finish } = project();
  const { id } = finish("echo two > a.txt");
  const bin = scratch();
  const fail = "printf t > a.txt; echo 'error: unable to write file a.txt' >&2; exit 1";
  const full = `#!/bin/sh\ncase "$*" in *--ff-only*) ${fail};; esac; exec ${Bun.which("git")} "$@"`;
  writeFileSync(join(bin, "git"), full, { mode: 0o755 });
  const { stderr } = run(root, ["agents", "land", id], { env: { ...env, PATH: `${bin}:${environment().PATH}` } });
  expect(stderr).toContain("do not commit them: a.txt");
  git(root, "stash", "-u", "--", "a.txt");
  top("agents", "land", id);
  expect(read("a.txt")).toBe("two\n");
});
