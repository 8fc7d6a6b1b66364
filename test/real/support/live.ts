// Interactive Claude Code and Codex, opened in a team's project as their users open them.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/bus.ts";
import type { team } from "./team.ts";
import type { Terminal } from "./terminal.ts";

type Team = Pick<Awaited<ReturnType<typeof team>>, "home" | "open" | "participant">;

export const idle = (t: Team, name: string) => until(() => t.participant(name)?.session?.status === "idle", 90_000);

export async function openCodex(t: Team, cwd: string): Promise<Terminal> {
  const config = join(t.home, ".codex", "config.toml");
  // As users have it: one daemon behind every terminal.
  writeFileSync(config, readFileSync(config, "utf8").replace("features.daemon_auto_start = false\n", ""));
  return trustHooks(t.open(cwd, "codex"));
}

/** Takes a new Codex through its review of our hooks, to its prompt. */
export async function trustHooks(terminal: Terminal): Promise<Terminal> {
  await terminal.shows(/Hooks need review/);
  await until(async () => {
    if (/› 2\. Trust all/.test(terminal.screen())) return true;
    terminal.press("Down");
    await Bun.sleep(1000);
  });
  terminal.press("Enter");
  await terminal.shows(/Ask Codex/);
  return terminal;
}

export async function openClaude(t: Team, cwd: string, allowedTools = "Bash"): Promise<Terminal> {
  const terminal = t.open(cwd, "claude", "--permission-mode", "acceptEdits", "--allowedTools", allowedTools);
  await terminal.shows(/accept edits on/);
  return terminal;
}
