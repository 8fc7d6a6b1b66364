import type { Permission } from "../../permission.ts";
import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import type { Driver, Harness } from "../../runs/drivers/driver.ts";
import { noteUnsupported } from "../../runs/drivers/options.ts";
import { newSessionId, type Report, runCommand, spend } from "./driver.ts";

interface History {
  readonly messages?: {
    readonly role: string;
    readonly timestamp?: number;
    readonly usage?: Report["usage"];
    readonly stopReason?: string;
    readonly errorMessage?: string;
  }[];
}

const CALL_TIMEOUT_MS = 60_000;
const SESSION_MODES: Record<Permission, string> = { "read-only": "read-only", edit: "workspace", full: "full" };

/**
 * Sends the turn to a running gateway through OpenClaw's ACP bridge. `openclaw agent` would ignore
 * the session's permission mode, and would put its own workspace files in the run's folder.
 */
export const driveOpenClawGateway: Driver = async (turn, harness) => {
  const { cwd, model, effort, permission, url } = turn;
  if (turn.mcpServers.length > 0) noteUnsupported(harness, "MCP servers in connect mode");
  const env: Record<string, string> = url ? { OPENCLAW_GATEWAY_URL: url } : {};
  const call = <T>(method: string, params: object) =>
    runCommand<T>(
      harness,
      ["gateway", "call", method, "--json", `--timeout=${CALL_TIMEOUT_MS}`, `--params=${JSON.stringify(params)}`],
      env,
    );

  let key = turn.conversation;
  if (!key) {
    const settings = {
      key: newSessionId(),
      cwd,
      model,
      thinkingLevel: effort,
      permissionMode: SESSION_MODES[permission],
    };
    const created = await call<{ key?: string }>("sessions.create", settings);
    if (!created.key) return { error: created.error?.message ?? "The OpenClaw gateway would not create a session." };
    key = created.key;
    harness.remember(key);
  }
  const began = Date.now();
  const bare = { ...turn, conversation: undefined, model: undefined, effort: undefined, mcpServers: [] };
  const outcome = await driveAcpDialect(bare, harness, {
    // Were the session gone, a new one would not have its permission mode.
    args: ["acp", `--session=${key}`, "--require-existing", "--no-prefix-cwd"],
    env,
    // The bridge's own session ends with its process.
    onSession() {},
  });
  if (outcome.error !== undefined) return { ...outcome, cannotResume: /no session found/i.test(outcome.error) };
  harness.conclude(outcome, 2 * CALL_TIMEOUT_MS);
  return review(harness, await call<History>("chat.history", { sessionKey: key, limit: 1_000 }), began);
};

/** The bridge reports neither usage nor a failed model, but the session's history does. */
function review(harness: Harness, { messages = [] }: History, began: number) {
  const turn = messages.filter(({ timestamp = 0 }) => timestamp >= began);
  // Without its prompt, the history has only the end of the turn.
  if (turn.some(({ role }) => role === "user")) for (const { usage } of turn) spend(harness, usage);
  const last = turn.at(-1);
  return last?.stopReason === "error" ? { error: last.errorMessage ?? "" } : {};
}
