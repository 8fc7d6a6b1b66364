// npm run order: records which functions the common commands run, for the build to lay them out together.
// An old record still applies. It only gains less, so renew it before a release.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile, ORDER_FOLDER } from "./compile.ts";

const hook = (hook_event_name: string): string => JSON.stringify({ hook_event_name, session_id: "one" });
const INITIALIZE = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "order", version: "1" } };

/** In the order in which they run. Those with a `record` are kept, and are laid out in the order of those names. */
const COMMANDS: readonly { args: string; input?: string; record?: string }[] = [
  { args: "init" },
  { args: "join api" },
  { args: "join web --default" },
  { args: "send api -s Subject -b Body", record: "1-send" },
  { args: "recv --peer api", record: "2-recv" },
  { args: "hook claude", input: hook("SessionStart") },
  { args: "hook claude", input: hook("PostToolUse"), record: "3-hook" },
  { args: "list", record: "4-list" },
  { args: "task add Title", record: "5-task-add" },
  { args: "task take", record: "6-task-take" },
  {
    args: "mcp",
    input: `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: INITIALIZE })}\n`,
    record: "7-mcp",
  },
];

const folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-order-")));
try {
  const [program, home, cwd] = [join(folder, "recorder"), join(folder, "home"), join(folder, "project")];
  process.env.RECORD_ORDER = "1";
  compile("src/main.ts", program);
  rmSync(ORDER_FOLDER, { recursive: true, force: true });
  for (const path of [home, cwd, ORDER_FOLDER]) mkdirSync(path);
  for (const { args, input, record } of COMMANDS) {
    const env = { HOME: home, AGENT_BUS_HOME: home, BUN_AOT_ORDER_OUT: record && join(ORDER_FOLDER, `${record}.txt`) };
    const { status, stderr } = spawnSync(program, args.split(" "), { cwd, env, input, encoding: "utf8" });
    if (status !== 0) throw new Error(`${args} gave exit ${status}: ${stderr}`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
