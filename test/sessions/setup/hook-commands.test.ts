// Gemini CLI runs hooks in PowerShell on Windows, and Claude Code does where there is no Git Bash.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, environment, scratch } from "../../support/bus.ts";
import { project } from "./support.ts";

const HOOKS = {
  claude: [".claude/settings.local.json", "SessionStart"],
  codebuddy: [".codebuddy/settings.local.json", "SessionStart"],
  gemini: [".gemini/settings.json", "BeforeAgent"],
};

for (const [shell, ...flags] of [
  ["sh", "-c"],
  ["pwsh", "-NoProfile", "-Command"],
])
  test.skipIf(!Bun.which(shell) || COMMAND.length > 1)(
    `each hook command runs in ${shell}, from an awkward path`,
    () => {
      const { folder, env, read } = project({}, { onPath: false });
      const program = join(scratch(), "Zoë O'Brien’s $tools (x86), etc", "agent-bus");
      mkdirSync(join(program, ".."));
      copyFileSync(COMMAND[0], program);
      const options = {
        cwd: folder,
        env: environment({ ...env, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" }),
        encoding: "utf8",
      };
      spawnSync(program, ["setup", ...Object.keys(HOOKS)], options);
      for (const [host, [file, hook_event_name]] of Object.entries(HOOKS)) {
        const handlers = Object.values(JSON.parse(read(file)).hooks).flatMap((groups) => groups[0].hooks);
        const commands = new Set(handlers.flatMap(({ command }) => command ?? []));
        expect(commands.size).toBe(1);
        const input = JSON.stringify({ hook_event_name, session_id: host, cwd: folder });
        const { stdout, stderr } = spawnSync(Bun.which(shell), [...flags, ...commands], { ...options, input });
        expect({ host, stdout, stderr }).toEqual({ host, stdout: expect.stringContaining("You are "), stderr: "" });
      }
    },
  );
