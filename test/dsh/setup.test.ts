import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, run, scratch } from "../support/bus.ts";

const ROW = "- insert:\n    - id: agent-bus-dsh\n      name: agent-bus-dsh\n";
const THEIRS = "- id: shell-env # mine\n  config: { dshHome: !!js dshHomePath('x') }\n";

function place(patch) {
  const [project, HOME] = [scratch(), scratch()];
  const path = join(HOME, ".dsh", "cordis.patch.yml");
  if (patch !== undefined) {
    mkdirSync(join(HOME, ".dsh"));
    writeFileSync(path, patch);
  }
  return {
    home: HOME,
    path,
    plugin: join(HOME, ".dsh", "node_modules", "agent-bus-dsh"),
    patch: () => readFileSync(path, "utf8"),
    cli: (args, env) => run(project, ["--json", ...args], { env: { HOME, ...env } }),
  };
}

test("setup writes the plugin as it is in the source, once, and takes all of it out again", () => {
  const { cli, home, path, patch, plugin } = place();
  expect(cli(["setup", "dsh"]).json.files.at(-1).path).toBe(path);
  expect(patch()).toStartWith(ROW);
  const source = join(PROJECT, "src", "vendors", "dsh", "plugin");
  for (const name of readdirSync(source).filter((name) => name.endsWith(".js")))
    expect(readFileSync(join(plugin, name), "utf8")).toBe(readFileSync(join(source, name), "utf8"));
  expect(cli(["setup", "dsh"]).json.files).toEqual([]);

  expect(cli(["setup", "dsh", "--remove"]).json.files[0].path).toBe(path);
  expect([existsSync(path), existsSync(join(home, ".dsh", "node_modules"))]).toEqual([false, false]);
});

test("setup follows DSH_HOME", () => {
  const { cli, home } = place();
  cli(["setup", "dsh"], { DSH_HOME: "~/elsewhere" });
  expect(readFileSync(join(home, "elsewhere", "cordis.patch.yml"), "utf8")).toStartWith(ROW);
});

test.each([
  ["a list with code and comments", `# top\n${THEIRS}\n# end\n`],
  ["DSH's own template", "# Your patch layer\n[]\n"],
  ["a BOM and CRLF", `\uFEFF${THEIRS.replaceAll("\n", "\r\n")}`],
  ["an indented list", "  - id: a\n    disabled: true\n"],
  ["document marks", `---\n${THEIRS}...\n`],
  ["a text that ends like a comment", "- id: a\n  config:\n    persona: |\n      - one\n      # two\n"],
  ["JSON", '[\n  { "id": "a", "disabled": true }\n] # [mine]\n'],
])("a patch file with %s gets the row, and is as it was after --remove", (_, before) => {
  const { cli, patch, plugin } = place(before);
  expect(cli(["setup", "dsh"]).status).toBe(0);
  const rows = Bun.YAML.parse(patch().replace("!!js ", "").replace("\uFEFF", ""));
  const disabled = { __jsExpr: expect.stringContaining(JSON.stringify(plugin).slice(1, -1)) };
  expect(rows.at(-1)).toEqual({ insert: [{ id: "agent-bus-dsh", name: "agent-bus-dsh", disabled }] });
  expect(cli(["setup", "dsh"]).json.files).toEqual([]);
  expect(cli(["setup", "dsh", "--remove"]).status).toBe(0);
  expect(patch()).toBe(before);
});

// A symlink takes a privilege on Windows.
test.skipIf(process.platform === "win32")(
  "rows that the user adds later stay, and a linked file is left as an empty list",
  () => {
    const { cli, home, path, patch } = place(`${ROW}# later\n${THEIRS}`);
    cli(["setup", "dsh", "--remove"]);
    expect(patch()).toBe(`# later\n${THEIRS}`);

    rmSync(path);
    writeFileSync(join(home, "dotfile.yml"), ROW);
    symlinkSync(join(home, "dotfile.yml"), path);
    cli(["setup", "dsh", "--remove"]);
    expect(patch()).toBe("[]\n");
  },
);

test.each(["- id: [a\n", "id: a\n", "- id: a\n---\n- id: b\n"])(
  "a patch file that DSH cannot read is left alone: %j",
  (text) => {
    const { cli, path, patch, plugin } = place(text);
    expect(cli(["setup", "dsh"]).error.message).toContain(`${path} was left as it is`);
    expect([patch(), existsSync(plugin)]).toEqual([text, false]);
  },
);

test("doctor reports a plugin that is not this release's", () => {
  const { cli, plugin } = place();
  cli(["setup", "dsh"]);
  expect(cli(["doctor"]).status).toBe(0);
  writeFileSync(join(plugin, "index.js"), "");
  const { status, stdout } = cli(["doctor"]);
  expect(status).toBe(1);
  expect(stdout).toContain("agent-bus setup dsh");
});
