import { expect, test } from "bun:test";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newBus, scratch, shell, until } from "../support/bus.ts";
import { commitAll, git, HAS_GIT } from "../support/git.ts";

test("a clash names the holder, the reason and the time left, and takes nothing", () => {
  const { web, api } = newBus("web", "api");
  api("hold", "../db/schema.sql", "--why", "Migration 042", "--ttl", "30m");
  const { code, message } = web.fails("hold", "free.ts", "../db");
  expect(code).toBe("held");
  expect(message).toMatch(/held by api.*30 min.*Migration 042/);
  expect(web("holds").holds).toMatchObject([{ path: "db/schema.sql", holder: "api" }]);
  expect(web("state", "api").holds).toEqual(["db/schema.sql"]);
  expect(web.run("list").stdout).toContain("db/schema.sql");
});

test.each([
  ["src", "src/a/b.ts", true],
  ["src", "src2/b.ts", false],
  ["src/*.ts", "src/a.ts", true],
  ["src/*.ts", "src/lib/a.ts", false],
  ["src/*", "src/lib/a.ts", true],
  ["**/*.ts", "docs", true],
  ["**/*.ts", "src/**/*.css", false],
  ["src/**/*.ts", "src/a.js", false],
  ["src/a*", "src/*.ts", true],
  ["{src,test/unit}/**", "test/unit/x.ts", true],
  ["{src,test/unit}/**", "test/e2e/x.ts", false],
  ["app/[id]/page.tsx", "app/[id]/page.tsx", true],
  [".", "anything.txt", true],
  ["packages/api-*", "packages/api-core/i.ts", true],
  ["packages/api-*/", "packages/api-core/i.ts", true],
  ["packages/api-*", "packages/web/i.ts", false],
  ["packages/api-*", "**/*.css", true],
  ["app/[slug]/", "app/[slug]/page.tsx", true],
  ["*.app", "My.app/Contents/Info.plist", true],
  ["*.app/", "**/*.plist", true],
])("holding %s and then %s clashes: %p", (first, second, clashes) => {
  const { top } = newBus("web", "api");
  top("hold", first, "--peer", "api");
  expect(top.run("hold", second, "--peer", "web").status).toBe(clashes ? 1 : 0);
});

test("of simultaneous overlapping requests, one wins", async () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const bus = newBus(...names);
  const results = await Promise.all(names.map((name) => bus[name].start("hold", `../${name}.ts`, "../shared.ts").done));
  expect(results.filter(({ status }) => status === 0)).toHaveLength(1);
  expect(bus.top("holds").holds).toHaveLength(2);
});

test("a wait ends when the path is released, or with exit 124", async () => {
  const { web, api } = newBus("web", "api");
  api("hold", "../x.ts");
  const late = web.run("hold", "../x.ts", "--wait", "0.1s", "--json");
  expect([late.status, late.json.conflicts[0].holder]).toEqual([124, "api"]);
  const waiter = web.start("hold", "../x.ts", "--wait", "1m", "--json");
  expect(api.fails("release", "../y.ts").code).toBe("not_held");
  api("release", "../x.ts");
  expect((await waiter.done).json.holds).toMatchObject([{ holder: "web" }]);
});

test("a hold ends when it expires or its holder leaves", async () => {
  const { web, api } = newBus("web", "api");
  api("hold", "../short.ts", "--ttl", "0.2s");
  api("hold", "../long.ts");
  await until(() => web.run("guard", "../short.ts").status === 0);
  expect(web.run("guard", "../long.ts").status).toBe(1);
  expect(api("guard", "../long.ts")).toEqual({ conflicts: [] });
  api("leave");
  expect(web("holds").holds).toEqual([]);
});

test.skipIf(process.platform === "win32")("worktrees, symlinks and copies of the bus agree on a path", () => {
  const { root, web, top } = newBus("web", "api");
  writeFileSync(join(root, "web", "app.ts"), "");
  commitAll(root);
  const worktree = join(scratch(), "feature");
  git(root, "worktree", "add", "-q", worktree);
  symlinkSync(join(root, "web"), join(root, "alias"));
  web("hold", "app.ts");
  expect(shell(worktree).run("guard", "web/app.ts", "--peer", "api").status).toBe(1);
  expect(top.run("guard", "alias/../alias/app.ts", "--peer", "api").status).toBe(1);
  const copy = join(scratch(), "copy");
  cpSync(root, copy, { recursive: true });
  expect(shell(copy).run("guard", "web/app.ts", "--peer", "api").status).toBe(1);
});

test.if(HAS_GIT)("two repositories on one bus do not clash", () => {
  const { web, api } = newBus("web", "api");
  for (const { cwd } of [web, api]) commitAll(cwd);
  web("hold", "src/index.ts", "**/*.md");
  expect(api("hold", "src/index.ts", "README.md").holds).toHaveLength(2);
});

test.if(HAS_GIT)("a hold on a folder covers a repository that is nested in it", () => {
  const { root, top } = newBus("web", "api");
  commitAll(root);
  mkdirSync(join(root, "vendor", "lib"), { recursive: true });
  commitAll(join(root, "vendor", "lib"));
  top("hold", "vendor", "--peer", "api");
  expect(top.run("guard", "vendor/lib/a.c", "--peer", "web").stdout).toContain("held by api");
});

test.skipIf(process.env.AGENT_BUS_TEST_PATH !== undefined || process.platform === "win32")(
  "guard --staged checks what git would commit",
  () => {
    const { root, web, api } = newBus("web", "api");
    commitAll(root);
    mkdirSync(join(root, "数据"));
    writeFileSync(join(root, "数据", "a b.sql"), "");
    api("hold", "../数据");
    expect(web("guard", "--staged").conflicts).toEqual([]);
    git(root, "add", "-A");
    const result = web.run("guard", "--staged", "--json");
    expect([result.status, result.json.conflicts]).toMatchObject([1, [{ path: "数据/a b.sql", holder: "api" }]]);
    expect(api("guard", "--staged").conflicts).toEqual([]);
  },
);
