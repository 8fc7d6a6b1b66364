import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { script } from "../agents/support.ts";
import { COMMAND, environment, newBus, PROJECT, run, scratch, shell } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { pathWithProgram } from "../support/shell.ts";

const read = (file) => readFileSync(join(PROJECT, file), "utf8");
const blocks = (file, language) =>
  [...read(file).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, code]) => code);
const block = (file, language, having) => blocks(file, language).find((code) => code.includes(having));
const onPosix = test.skipIf(process.platform === "win32");

function sh(cwd, script, env = {}) {
  const { status, stdout, stderr } = spawnSync("/bin/sh", ["-ec", script], {
    cwd,
    env: environment({ PATH: pathWithProgram(), ...env }),
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

onPosix("the README's walk-through runs", () => {
  const root = scratch();
  const printed = sh(root, block("README.md", "sh", "agent-bus init"));
  expect(printed).toContain("api → web [note] createdAt is in milliseconds now");
  expect(printed).toContain("api → web [answer] Ten more minutes");
  expect(shell(join(root, "web")).subjects()).toEqual(["Contract v2 is final"]);
});

onPosix("the Chinese README's walk-through runs", () => {
  expect(sh(scratch(), block("README.zh-CN.md", "sh", "agent-bus init"))).toContain("[answer] 还要十分钟");
});

test("the README's library example runs", () => {
  const root = scratch();
  const example = block("README.md", "js", "initBus").replace(
    '"agent-bus"',
    JSON.stringify(join(PROJECT, "src", "index.ts")),
  );
  writeFileSync(join(root, "example.mjs"), example);
  expect(spawnSync(process.execPath, ["example.mjs"], { cwd: root, env: environment() }).status).toBe(0);
  expect(run(root, ["state", "api", "--json"]).json.now).toBe("Answering: Is the migration done?");
});

onPosix("a shell script that follows only PROTOCOL.md writes a message that is delivered", () => {
  const { root, api } = newBus("api");
  sh(root, block("PROTOCOL.md", "sh", "inbox="));
  expect(api("recv").messages).toMatchObject([{ from: "cron", subject: "The nightly build is green" }]);
});

for (const page of ["README.md", "README.zh-CN.md"])
  onPosix(`the plan in ${page} becomes a merged branch`, () => {
    const { root } = newBus();
    const home = scratch();
    const agent = (id) => script(id, 'case "$(cat)" in *APPROVE*) echo APPROVE ;; *) echo done >"made-$$" ;; esac');
    writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors: [agent("one"), agent("two")] } }));
    writeFileSync(join(root, "plan.json"), /```json\n(.*?)```/s.exec(read(page))[1]);
    commitAll(root);
    const steps = /```sh\n(agent-bus task import.*?)```/s.exec(read(page))[1];
    const withStandIns = steps.replaceAll("claude", "one").replaceAll("codex", "two").replace("npm test", "ls made-*");
    const env = environment({ HOME: home, AGENT_BUS_HOME: home, PATH: pathWithProgram() });
    const { status, stderr } = spawnSync("/bin/sh", ["-ec", withStandIns], { cwd: root, env, encoding: "utf8" });
    expect({ status, stderr }).toMatchObject({ status: 0 });
    expect(readdirSync(root).filter((file) => file.startsWith("made-"))).toHaveLength(2);
  });

onPosix("the demo plays the whole story, and says that its agents are stand-ins", () => {
  const demo = [join(PROJECT, "scripts", "demo.ts"), COMMAND[0]];
  const { status, stdout, stderr } = spawnSync(process.execPath, demo, { env: environment(), encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  for (const page of ["README.md", "README.zh-CN.md"]) expect(stdout).toContain(/^you \$ (.*)/m.exec(read(page))[1]);
  expect(stdout).toMatch(/stand-ins.*In cents.*Needs you \(1\).*Attempt 2.*receipt\.test\.js/s);
});

const ZSH = Bun.which("zsh");

test.skipIf(!ZSH)(
  "every shell block, pasted into the zsh of a new Mac, runs the commands that it does in a script",
  () => {
    const pages = [...readdirSync(PROJECT), ...readdirSync(join(PROJECT, "docs")).map((file) => `docs/${file}`)];
    const pasted = pages.filter((page) => page.endsWith(".md")).flatMap((page) => blocks(page, "sh"));
    expect(pasted.length).toBeGreaterThan(40);
    // With an empty PATH no program runs, and each command is only written down.
    const commandsOf = (code, ...flags) => {
      const cwd = scratch();
      // Every command succeeds, so a loop is stopped by counting its steps.
      const prelude = `PATH=; TRAPDEBUG() { (( ++steps < 60 )) || exit; }; cd() { :; }; command_not_found_handler() { print -r -- "\${(q)@}" >> ${cwd}/commands; }`;
      for (const file of ["commands", "build.log"]) writeFileSync(join(cwd, file), "");
      const input = `${prelude}\n${code}\nwait\n`;
      const { stderr } = spawnSync(ZSH, ["-f", ...flags], {
        cwd,
        input,
        env: environment(),
        encoding: "utf8",
        detached: true,
        timeout: 20_000,
        killSignal: "SIGKILL",
      });
      const complaints = stderr.match(/no matches found.*|event not found.*|parse error.*|bad pattern.*/g);
      return { code, complaints, commands: new Set(readFileSync(join(cwd, "commands"), "utf8").split("\n")) };
    };
    expect(commandsOf("npm test # why", "-i")).not.toEqual(commandsOf("npm test # why"));
    for (const code of pasted) expect(commandsOf(code, "-i")).toEqual({ ...commandsOf(code), complaints: null });
  },
);

test("PROTOCOL.md lists every error code", () => {
  const codes = new Set([...read("src/error-codes.ts").matchAll(/\| "(\w+)"/g)].map(([, code]) => code));
  expect(codes.size).toBeGreaterThan(20);
  expect([...codes].filter((code) => !read("PROTOCOL.md").includes(`\`${code}\``))).toEqual([]);
});
