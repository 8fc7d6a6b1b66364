// npm run demo: builds the binary, then plays a short exchange between separate processes in a scratch folder.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createView } from "../src/operations/text/view.ts";
import { BINARY, compile } from "./compile.ts";

const view = createView(process.stdout.isTTY && !process.env.NO_COLOR);
compile("src/main.ts", BINARY);
const root = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-demo-")));
const env = { HOME: root, AGENT_BUS_HOME: join(root, ".home"), SystemRoot: process.env.SystemRoot };

function start(folder: string, ...args: string[]): Promise<string> {
  const typed = args.map((arg) => (/^[\w./-]+$/.test(arg) ? arg : `"${arg}"`)).join(" ");
  console.log(`${view.name(`${folder || "project"} $`)} ${view.bold(`agent-bus ${typed}`)}`);
  const child = spawn(BINARY, args, { cwd: join(root, folder), env, stdio: ["ignore", "pipe", "inherit"] });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
  });
  return new Promise((resolve, reject) =>
    child.on("close", (code) => (code === 0 ? resolve(output) : reject(new Error(`Exit ${code}`)))),
  );
}

async function play(folder: string, ...args: string[]): Promise<string> {
  const output = await start(folder, ...args);
  console.log(output);
  return output;
}

function scene(title: string): void {
  console.log(view.dim(`── ${title} ${"─".repeat(Math.max(0, 72 - title.length))}\n`));
}

try {
  for (const folder of ["web", "api"]) mkdirSync(join(root, folder));
  scene("Two agents join one bus, each from its own folder");
  await play("", "init", "--name", "my-thing");
  await play("web", "join", "web", "--role", "React front end");
  await play("api", "join", "api", "--role", "Render queue");

  scene("One asks and blocks; the other is woken and answers");
  const asking = start("web", "ask", "api", "-s", "Is createdAt in seconds?", "--wait", "1m");
  console.log(view.dim("(waiting)\n"));
  const id = /\d{8}T\d{6}Z-[0-9a-f]{8}/.exec(await play("api", "recv", "--wait", "1m"))?.[0] ?? "";
  await play("api", "answer", id, "-s", "Milliseconds", "-b", "The contract is on its way.");
  console.log(`${view.dim("(web's ask returns)")}\n${await asking}`);

  scene("A file changes hands, and is checked on arrival");
  writeFileSync(join(root, "api", "contract.json"), '{"createdAt": "epoch milliseconds"}\n');
  await play("api", "deliver", "web", "--file", "contract.json");
  await play("web", "recv");

  scene("State is read, not asked for");
  await play("api", "state", "--phase", "working", "--now", "Running migration 042");
  await play("api", "hold", "schema.sql", "--why", "Migration 042");
  await play("web", "list");

  scene("Try it yourself");
  console.log(
    [
      `  export PATH="${join(BINARY, "..")}:$PATH"`,
      "  cd YOUR-PROJECT",
      `  agent-bus setup     ${view.dim("# connects Claude Code, Codex and the other agents that you have")}`,
      `  agent-bus ui        ${view.dim("# a group chat with them, in your browser")}`,
      `  agent-bus --help    ${view.dim("# or by hand: init, join, send, recv")}`,
    ].join("\n"),
  );
} finally {
  rmSync(root, { recursive: true, force: true });
}
