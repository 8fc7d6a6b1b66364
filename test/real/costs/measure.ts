// What agent-bus costs a model, counted from the requests that real Claude Code and Codex send.
import { join } from "node:path";
import { script } from "../../agents/support.ts";
import { until } from "../../support/bus.ts";
import { idle, openClaude, openCodex } from "../support/live.ts";
import { shell } from "../support/model.ts";
import { put } from "../support/scratch.ts";
import { team, tool } from "../support/team.ts";
import { newText, obey } from "./obedient-model.ts";

export type MeasuredHost = "claude" | "codex";

const ALLOWED = "Bash,mcp__agent-bus__agents_run";
const HEADLESS = {
  claude: ["claude", "-p", "Go on", "--allowedTools", ALLOWED],
  codex: ["codex", "exec", "--dangerously-bypass-hook-trust", "Go on"],
} as const;
const RESULT = "The tests pass.";
/** Longer than any delay before a ring, so that a needless turn is counted too. */
const QUIET_MS = 4_000;

/** A team whose user has approved agents_run. Its agent `worker` takes SECONDS and answers with WORDS more words. */
async function teamWithWorker(host: MeasuredHost) {
  const t = await team([host]);
  const work = `read seconds words; for i in $(seq $seconds); do echo busy >&2; sleep 1; done
    echo '${RESULT}'; yes word | head -n $words`;
  put(join(t.env.AGENT_BUS_HOME, "config.json"), { agents: { descriptors: [script("worker", work)] } });
  if (host === "codex") {
    const config = join(t.project, ".codex", "config.toml");
    const approval = '[mcp_servers.agent-bus.tools.agents_run]\napproval_mode = "approve"\n';
    put(config, `${await Bun.file(config).text()}\n${approval}`);
  }
  return t;
}

const delegate = (seconds: number, words: number) =>
  tool("agents_run", { agent: "worker", prompt: `${seconds} ${words}` });
/** Too long for a notice. */
const LONG_RESULT_WORDS = 1_000;

function requireThat(isSo: unknown, what: string, heard: readonly string[]): void {
  if (!isSo) throw new Error(`It is not so that ${what}. The model was sent:\n${heard.join("\n----\n")}`);
}

/** Claude Code's first request in a project with an open task, less the same request without our settings. */
export async function bytesAddedToClaude(): Promise<number> {
  using t = await team(["claude"]);
  t.me("task", "add", "Write the changelog");
  await t.headless(t.project, "claude", "-p", "Go on", "--strict-mcp-config", "--setting-sources", "user");
  await t.headless(t.project, "claude", "-p", "Go on");
  const [without, withUs] = t.models.claude.requests.map(({ text }) => text);
  requireThat(withUs.includes("You are project") && !without.includes("mcp__agent-bus"), "only one has us", [withUs]);
  return Buffer.byteLength(withUs) - Buffer.byteLength(without);
}

/** What Codex gives a model that filters its tools by our server's name. */
export async function charactersOfCodexLookup(): Promise<number> {
  using t = await team(["codex"]);
  const input = 'text(ALL_TOOLS.filter(({ name }) => name.startsWith("mcp__agent_bus__")))';
  t.models.codex.script({ tool: "exec", input });
  await t.headless(t.project, ...HEADLESS.codex);
  const request = t.models.codex.requests[1];
  const { text } = request.body.input.findLast(({ output }) => output).output.at(-1);
  requireThat(JSON.parse(text).length >= 29, "every tool was found", [newText(request)]);
  return text.length;
}

/** The requests of one interactive session, for each thing in turn. */
export async function requestsInTerminal(host: MeasuredHost, longSeconds: number) {
  using t = await teamWithWorker(host);
  using terminal = await (host === "claude" ? openClaude(t, t.project, ALLOWED) : openCodex(t, t.project));
  const model = t.models[host];
  /** Starts something, waits until the model has been sent `awaited` and is at rest, and counts its requests. */
  const count = async (start: () => unknown, awaited: string, ...work): Promise<number> => {
    const heard = obey(model, ...work);
    await start();
    const patience = longSeconds * 2_000 + 60_000;
    await terminal.during(
      until(() => heard.some((text) => text.includes(awaited)), patience + 1_000),
      patience,
    );
    for (let before = -1; before < heard.length; await Bun.sleep(QUIET_MS)) {
      await idle(t, "project");
      before = heard.length;
    }
    requireThat(t.participant("project").unread === 0, "all mail is read", heard);
    return heard.length;
  };
  const prompt = () => terminal.enter("Go on");
  const sendNote = (request) => {
    t.me("send", "project", "-s", "The API moved", "-b", "It is under /v2 now.");
    return shell("sleep 3")(request);
  };
  const undisturbed = await count(prompt, "", shell("true"));
  const ask = await count(() => t.me("ask", "project", "-s", "Which port?"), "Which port?");
  requireThat(t.me("recv").messages[0]?.subject === "8080", "the ask was answered", []);
  return {
    ask,
    note: (await count(prompt, "It is under /v2 now.", sendNote)) - undisturbed,
    short: await count(prompt, RESULT, delegate(3, 0)),
    long: await count(prompt, RESULT, delegate(longSeconds, LONG_RESULT_WORDS)),
  };
}

/** The requests for a delegation by `claude -p` or `codex exec`, which have no doorbell. */
export async function requestsHeadless(host: MeasuredHost, seconds: number): Promise<number> {
  using t = await teamWithWorker(host);
  const heard = obey(t.models[host], delegate(seconds, LONG_RESULT_WORDS));
  await t.headless(t.project, ...HEADLESS[host]);
  requireThat(heard.filter((text) => text.includes(RESULT)).length === 1, "the result was given once", heard);
  requireThat(t.participant("project").unread === 0, "all mail is read", heard);
  return heard.length;
}
