// npm run demo [-- PROGRAM]: builds the binary unless one is given, then plays the README's story in a scratch folder.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createView } from "../src/operations/text/view.ts";
import { BINARY, compile, PROJECT } from "./compile.ts";

const PLAN = [
  { id: "total", title: "Add up the prices" },
  { id: "tax", title: "Work out the tax" },
  { id: "receipt", title: "Give the amount on the receipt", after: ["total", "tax"] },
];

const view = createView(process.stdout.isTTY && !process.env.NO_COLOR);
const program = resolve(process.argv[2] ?? BINARY);
if (!process.argv[2]) compile("src/main.ts", BINARY);
const top = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-demo-")));
const [home, project] = [join(top, "home"), join(top, "shop")];
const env = {
  ...{ HOME: home, AGENT_BUS_HOME: home, SystemRoot: process.env.SystemRoot, GIT_CONFIG_NOSYSTEM: "1" },
  PATH: [join(PROJECT, "node_modules", ".bin"), process.env.PATH].join(delimiter),
};

function quietly(folder: string, command: string, args: readonly string[]): string {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: join(project, folder), env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} gave exit ${status}: ${stdout}${stderr}`);
  return stdout + stderr;
}

function play(folder: string, command: string, ...args: string[]): string {
  const typed = args.map((arg) => (/^[\w./-]+$/.test(arg) ? arg : `"${arg}"`)).join(" ");
  console.log(`${view.name(`${folder || "you"} $`)} ${view.bold(`${command} ${typed}`)}`);
  const output = quietly(folder, command === "agent-bus" ? program : command, args);
  console.log(output);
  return output;
}

function scene(title: string): void {
  console.log(view.dim(`── ${title} ${"─".repeat(Math.max(0, 72 - title.length))}\n`));
}

function prepare(): void {
  for (const folder of [home, join(project, "web"), join(project, "api")]) mkdirSync(folder, { recursive: true });
  const standIn = (id: string, role: string): object => ({
    id,
    command: { executable: process.execPath, args: [join(PROJECT, "scripts", "demo", "stand-in.ts"), role] },
  });
  const descriptors = [standIn("coder", "code"), standIn("reviewer", "review")];
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { descriptors }, notify: false }));
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = demo\nemail = demo@example.invalid\n");
  writeFileSync(join(project, "plan.json"), JSON.stringify(PLAN));
  quietly("", "git", ["init", "-q", "-b", "main"]);
  quietly("", program, ["init"]);
  for (const name of ["web", "api"]) quietly(name, program, ["join", name]);
  quietly("", "git", ["add", "plan.json", "bus.json"]);
  quietly("", "git", ["commit", "-qm", "Plan the receipt"]);
}

try {
  prepare();
  console.log("Every command below really runs. The agents are stand-ins: scripts in place of Claude Code or Codex.\n");

  scene("Two agents talk: api is not running, and mail wakes it");
  play("", "agent-bus", "wake", "api", "--agent", "coder");
  play("web", "agent-bus", "ask", "api", "Are prices in dollars or cents?", "--wait", "1m");

  scene("You are called when needed (outside the demo, with a desktop notice)");
  const id = /\d{8}T\d{6}Z-[0-9a-f]{8}/.exec(play("web", "agent-bus", "ask", "user", "Which tax rate?"))?.[0] ?? "";
  play("", "agent-bus", "status");
  play("", "agent-bus", "answer", id, "20%", "--peer", "user");

  scene("A plan becomes a tested branch");
  play("", "agent-bus", "task", "import", "plan.json");
  play("", "agent-bus", "work", "--agent", "coder", "--check", "bun test", "--review", "reviewer");
  play("", "git", "merge", "agent-bus/work");

  scene("Try it with your own agents");
  console.log(`export PATH="${dirname(program)}:$PATH"\nagent-bus setup --global\nagent-bus status`);
} finally {
  rmSync(top, { recursive: true, force: true, maxRetries: 3 });
}
