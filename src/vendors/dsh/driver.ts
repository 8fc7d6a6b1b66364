import { pathToFileURL } from "node:url";
import { parseJson } from "../../disk/text.ts";
import { SANDBOX_MODES } from "../../permission.ts";
import { withoutDotEnv } from "../../runs/drivers/dot-env.ts";
import type { Driver, Harness, Turn, Usage } from "../../runs/drivers/driver.ts";
import { failedExit, textOf } from "../../runs/drivers/frames.ts";
import { noteUnsupported } from "../../runs/drivers/options.ts";

interface Block {
  readonly type: string;
  readonly text?: string;
  readonly toolCallId?: string;
  readonly content?: unknown;
  readonly isError?: boolean;
}

interface SessionEvent {
  readonly type: string;
  readonly data: {
    readonly callId?: string;
    readonly name?: string;
    readonly arguments?: unknown;
    readonly message?: { readonly content?: Block[] };
    readonly usage?: Partial<Usage>;
  };
}

/** Windows allows 32,767 characters in a whole command line. */
const MAX_ARGUMENT_CHARS = 8_000;
const MARK = "agent-bus-event ";

/** Headless DSH prints only its final answer, so this plugin adds the events and the usage. */
const REPORTER = `export function apply(ctx) {
  ctx.on("session/event", (_session, { type, data }) => {
    if (["assistant/message", "tool/call", "tool/result"].includes(type))
      process.stdout.write("${MARK}" + JSON.stringify({ type, data }) + "\\n");
  });
}
`;

export const driveDsh: Driver = async (turn, harness) => {
  if (turn.effort) noteUnsupported(harness, "an effort");
  const isLong = turn.prompt.length > MAX_ARGUMENT_CHARS || turn.prompt.includes("\0");
  const patch = harness.file("patch.yml", JSON.stringify(patchFor(turn, harness, isLong)));
  // Both the launcher and the profile parse flags, and each takes one `--`.
  const args = ["--profile", "headless", "--patch", patch, "--", "--", isLong ? "(in the patch)" : turn.prompt];
  const agent = harness.launch(args, { env: { DSH_PERMISSION_MODE: SANDBOX_MODES[turn.permission] } });
  agent.end();
  const printed: string[] = [];
  let hasSpoken = false;
  for await (const line of agent.lines) {
    const event = (line.startsWith(MARK) && parseJson(line.slice(MARK.length))) as SessionEvent | false | undefined;
    if (event) {
      emitEvent(harness, event);
      hasSpoken = event.type === "assistant/message";
      harness.conclude(undefined);
      continue;
    }
    printed.push(line);
    // It prints the model's last message again as it ends.
    if (hasSpoken) harness.conclude({});
    hasSpoken = false;
  }
  const exit = await agent.exit;
  const answer = printed.join("\n");
  if (answer) harness.answer(answer);
  if (exit.code !== 0) return failedExit(exit);
  // It also exits 0 when a signal ends it.
  return answer ? {} : { error: "DSH ended without an answer.", crashed: true };
};

function patchFor({ cwd, model, prompt, mcpServers }: Turn, harness: Harness, withPrompt: boolean): object[] {
  const servers = mcpServers.map(({ name, env, ...server }) => ({
    id: `agent-bus-run-${name}`,
    name: "@deepseek-ai/dsh-mcp-client",
    config: {
      serverName: name,
      transport: "stdio",
      toolCallTimeoutMs: 120_000,
      ...server,
      // DSH passes the folder's `.env` to its servers, which run outside its sandbox.
      env: { ...withoutDotEnv(cwd), ...env },
    },
  }));
  const reporter = { id: "agent-bus-reporter", name: pathToFileURL(harness.file("reporter.mjs", REPORTER)).href };
  return [
    // A preset in the user's settings would outrank DSH_PERMISSION_MODE.
    { id: "permission", disabled: true },
    ...(model ? [{ id: "agent-default-model", config: { provider: "deepseek-official", model } }] : []),
    ...(withPrompt ? [{ id: "headless-runner", config: { task: prompt } }] : []),
    { insert: [reporter, ...servers] },
  ];
}

function emitEvent(harness: Harness, { type, data }: SessionEvent): void {
  if (type === "tool/call")
    harness.emit({ type: "tool_use", tool: data.name, callId: data.callId, text: textOf(data.arguments) });
  if (data.usage) harness.spend(data.usage);
  for (const block of data.message?.content ?? []) {
    if (block.text) harness.emit({ type: block.type === "reasoning" ? "thinking" : "text", text: block.text });
    if (type !== "tool/result") continue;
    const text = textOf(block.content);
    harness.emit({ type: "tool_result", callId: block.toolCallId, text, isError: block.isError || undefined });
    if (/\[sandbox: .*denied/.test(text)) harness.denied(text);
  }
}
