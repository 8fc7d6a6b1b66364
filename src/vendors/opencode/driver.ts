import { join } from "node:path";
import { parseJson } from "../../disk/text.ts";
import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import type { Driver, Harness, Turn } from "../../runs/drivers/driver.ts";
import { textOf } from "../../runs/drivers/frames.ts";
import { foreignFolders, projectFolders } from "../../runs/drivers/user-settings.ts";
import { REFUSAL, rulesFor, type Tokens, usageOf } from "./rules.ts";
import { loadsFolder, pluginsIn, refuseToLoad } from "./trust.ts";

/** An agent of our own, whose rules come after every rule of the user's. */
const AGENT = "agent-bus";
const EXPORT_WAIT_MS = 30_000;

export const driveOpenCode: Driver = async (turn, harness) => {
  const [plugin] = loadsFolder(turn) ? [] : foreignFolders(turn.cwd).flatMap(pluginsIn);
  if (plugin) throw refuseToLoad(plugin, turn);
  const env = {
    OPENCODE_DISABLE_PROJECT_CONFIG: loadsFolder(turn) ? "0" : "1",
    OPENCODE_CONFIG_CONTENT: configFor(turn, harness),
  };
  let session: string | undefined;
  const outcome = await driveAcpDialect(turn, harness, {
    args: ["acp"],
    env,
    fixUsage: () => ({}),
    onSession(id) {
      session = id;
      harness.remember(id);
    },
    onUpdate(update) {
      const said = update.sessionUpdate === "tool_call_update" ? textOf(update.content) : "";
      if (REFUSAL.test(said.slice(0, 200))) harness.denied(said);
    },
  });
  harness.conclude(outcome, EXPORT_WAIT_MS);
  if (session && outcome.error === undefined) await countUsage(session, env, harness);
  return outcome;
};

function configFor(turn: Turn, { env }: Harness): string {
  const inherited = (parseJson(env.OPENCODE_CONFIG_CONTENT) ?? {}) as { agent?: object };
  // Some tools take only a bare action.
  const rules = Object.entries(rulesFor(turn)).map(([tool, rule]) => [
    tool,
    Object.keys(rule).join() === "*" ? rule["*"] : rule,
  ]);
  return JSON.stringify({
    instructions: projectFolders(turn.cwd).map((folder) => join(folder, "AGENTS.md")),
    ...inherited,
    default_agent: AGENT,
    agent: { ...inherited.agent, [AGENT]: { mode: "primary", permission: Object.fromEntries(rules) } },
  });
}

/** Over ACP, OpenCode reports only its last call to the model. Its export starts with the session's total. */
async function countUsage(session: string, env: Record<string, string>, harness: Harness): Promise<void> {
  const exporter = harness.launch(["export", session], { env });
  exporter.end();
  let head = "";
  for await (const line of exporter.lines) {
    if (line.startsWith('  "messages"')) break;
    head += line;
  }
  const exported = parseJson(`${head}"messages":[]}`) as { info?: { tokens?: Tokens } } | undefined;
  if (exported?.info?.tokens) harness.spendUpTo(usageOf(exported.info.tokens));
}
