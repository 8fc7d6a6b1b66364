// The doorbell. Only an extension can start a turn in Copilot CLI, so this one waits in our hook while the session idles.

import { pluginPrelude } from "../../sessions/hooks/plugin-source.ts";

const EXTENSION = `
import { joinSession } from "@github/copilot-sdk/extension";

const session = await joinSession({});
let waiting;

const awaitMail = async () => {
  waiting?.abort();
  const { signal } = (waiting = new AbortController());
  // At the start, the MCP server may not have taken the session's seat yet.
  for (let delay = 250; delay < 30000 && !signal.aborted; delay *= 2) {
    const { reason } = await hook({ hook_event_name: "Idle", session_id: session.sessionId, cwd: process.cwd() }, { signal });
    if (reason) return session.send({ prompt: reason });
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
};
const idle = () => void awaitMail().catch(() => {});

session.on("session.idle", idle);
session.on("user.message", () => waiting?.abort());
// A hook that outlived us would take the next ring.
process.on("exit", () => waiting?.abort());
process.on("SIGTERM", () => process.exit());
idle();
`;

export function extensionText(program: readonly string[]): string {
  return pluginPrelude([...program, "hook", "copilot"]) + EXTENSION;
}
