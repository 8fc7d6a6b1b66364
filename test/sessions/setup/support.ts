import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMAND, environment, run, scratch } from "../../support/bus.ts";

export const ALL = ["claude", "codex", "gemini", "copilot", "qwen", "cursor", "opencode", "codebuddy", "openclaw"];

export function project(files = {}, { onPath = true } = {}) {
  const [folder, home, bin] = [scratch(), scratch(), scratch()];
  const script = (name, text) => writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  if (onPath) script("agent-bus", `exec ${COMMAND.join(" ")} "$@"`);
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin` };
  const at = (name) => (name.startsWith("~") ? join(home, name.slice(1)) : join(folder, name));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  }
  const git = (...args) => execFileSync("git", args, { cwd: folder, env: environment(env), encoding: "utf8" });
  git("init", "--quiet");
  const snapshot = () =>
    Object.fromEntries(
      [folder, home]
        .flatMap((top) => readdirSync(top, { recursive: true }).map((name) => join(top, name)))
        .filter((path) => !/\/(\.agent-bus|bus\.json)/.test(path) && statSync(path).isFile())
        .map((path) => [path, readFileSync(path, "utf8")]),
    );
  const read = (name) => readFileSync(at(name), "utf8");
  return { folder, env, at, git, script, snapshot, read, run: (...args) => run(folder, args, { env }) };
}

export const THEIRS = {
  ".mcp.json": '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t"db": { "command": "db" }\r\n\t}\r\n}\r\n',
  ".claude/settings.local.json":
    '{"permissions":{"allow":["Bash(ls)"]},"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}',
  ".codex/config.toml": '# mine\nmodel = "x" # why\n\n[mcp_servers.db]\ncommand = "db"\n# end\n',
  ".gemini/settings.json": '{\n    // mine\n    "ui": { "theme": "x" } // why\n}\n',
  ".qwen/settings.json": '{\n  "$version": 4,\n  "permissions": { "allow": [] }\n}',
  ".cursor/hooks.json": '{ "version": 1, "hooks": { "stop": [{ "command": "say done" }] } }\r\n',
  "opencode.jsonc": '{\n  /* mine */\n  "model": "x",\n}\n',
  "~/.openclaw/openclaw.json": "{\n  // mine\n  gateway: { mode: 'local' },\n}\n",
};
