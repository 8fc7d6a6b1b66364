// Each real shell loads its script and completes a typed line. A shell that is not installed is skipped.
import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bridge } from "../agents/support.ts";
import { environment, newBus, run, scratch, shell, until } from "../support/bus.ts";
import { pathWithProgram } from "../support/shell.ts";

const { root, top, web, api } = newBus("web", "api", "前端");
top("group", "create", "team", "--purpose", "Ships: $(touch injected) \u001b[2J");
const question = api("ask", "web", "-s", "Ready?").id;
writeFileSync(join(web.cwd, "contract.json"), "{}");

function shellEnvironment(extra = {}) {
  return environment({ PATH: pathWithProgram(), LANG: "C.UTF-8", TERM: "xterm", ...extra });
}

/** Types a line and Tab into a terminal, then has the shell save the arguments that the line has become. */
async function typeInto(command, setUp, line) {
  const saved = join(scratch(), "words");
  let screen = "";
  const child = Bun.spawn(command, {
    cwd: web.cwd,
    env: shellEnvironment({ SAVED: saved }),
    terminal: {
      cols: 200,
      data(_, bytes) {
        screen += Buffer.from(bytes);
      },
    },
  });
  try {
    child.terminal.write(`${setUp}; echo re""ady\r`);
    await until(() => screen.includes("ready"));
    child.terminal.write(`${line}\t\u0001printf '%s\\n' > $SAVED \u0005\recho do""ne\r`);
    await until(() => screen.includes("done"));
    return (await Bun.file(saved).text()).trimEnd().split("\n").at(-1);
  } finally {
    child.kill("SIGKILL");
    child.terminal.close();
  }
}

function output(command, line) {
  const [program, ...args] = command;
  const env = shellEnvironment({ LINE: line, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" });
  const { stdout, stderr } = spawnSync(Bun.which(program), args, { cwd: web.cwd, env, encoding: "utf8" });
  expect(stderr).toBe("");
  return stdout.trim();
}

/** What the word at the cursor becomes. */
const COMPLETE = {
  bash: (line) => typeInto(["bash", "--norc"], 'eval "$(agent-bus completion bash)"', line),
  zsh: (line) =>
    typeInto(["zsh", "-f"], 'bindkey -e; autoload compinit; compinit -uD; eval "$(agent-bus completion zsh)"', line),
  fish: (line) => output(["fish", "-Nc", "agent-bus completion fish | source; complete -C $LINE"], line).split("\t")[0],
  pwsh(line) {
    const script = `agent-bus completion powershell | Out-String | Invoke-Expression
      (TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches.CompletionText`;
    return output(["pwsh", "-NoProfile", "-Command", script], line).replace(/^'(.*)'$|^\.\//, "$1");
  },
};

for (const [name, complete] of Object.entries(COMPLETE)) {
  describe.if(process.platform !== "win32" && Bun.which(name) !== null)(name, () => {
    test.each([
      ["a verb", "agent-bus pend", "pending"],
      ["a verb's second word", "agent-bus --json group ren", "rename"],
      ["a flag", "agent-bus send api --reply", "--reply-to"],
      ["a participant", "agent-bus send -s 'two words' a", "api"],
      ["a name in another script", "agent-bus ask 前", "前端"],
      ["a group, so that it is not a comment", "agent-bus send '#t", "#team"],
      ["a value after =", "agent-bus recv --peer=a", "--peer=api"],
      ["the one open ask", "agent-bus answer ", question],
      ["a file", "agent-bus deliver api --file contr", "contract.json"],
    ])("completes %s", async (_, line, word) => {
      expect(await complete(line)).toBe(word);
    });
  });
}

describe("candidates", () => {
  const offered = (line, from = web) => from("completion", "bash", "--line", line).candidates;

  test("a recipient is a participant or a group, and an ask goes only to a participant", () => {
    expect(offered("agent-bus send ")).toEqual(["api", "web", "前端", "\\#team"]);
    expect(offered("agent-bus ask ")).toEqual(["api", "web", "前端"]);
  });

  test("each place in a line gets its own kind", () => {
    expect(offered("agent-bus group add ")).toEqual(["team"]);
    expect(offered("agent-bus group add team api W")).toEqual(["web"]);
    expect(offered("agent-bus state --phase b")).toEqual(["blocked"]);
    expect(offered("agent-bus --peer a")).toEqual(["api"]);
    expect(offered("agent-bus help wh")).toEqual(["whoami"]);
    expect(offered("agent-bus send api -b --")).toEqual([]);
  });

  test("agents, runs, permissions and hosts are offered too", () => {
    const agents = bridge();
    const complete = (line) => run(agents.project, ["completion", "bash", "--line", line], { env: agents.env }).stdout;
    const { sessionId } = agents("run", "echo", "Hello");
    agents.result(sessionId);
    expect(complete("agent-bus agents output ")).toBe(`${sessionId}\n`);
    expect(complete("agent-bus agents run ec")).toBe("echo\n");
    expect(complete("agent-bus wake api --permission r")).toBe("read-only\n");
    expect(complete("agent-bus setup claude gem")).toBe("gemini\n");
  });

  test("names come from the bus that the line names, and outside a bus there are none", () => {
    const elsewhere = shell(scratch());
    expect(offered(`agent-bus --root "${root}" state a`, elsewhere)).toEqual(["api"]);
    expect(offered("agent-bus state ", elsewhere)).toEqual([]);
  });

  test("completing an answer leaves the ask unread, and runs nothing from the bus", async () => {
    expect(offered("agent-bus answer ")).toEqual([question]);
    expect(web.subjects("--keep")).toEqual(["Ready?"]);
    expect(web.run("completion", "zsh", "--line", "agent-bus board ").stdout).not.toContain("\u001b");
    expect(await Bun.file(join(web.cwd, "injected")).exists()).toBe(false);
  });

  test("an unknown shell is refused with the known ones", () => {
    expect(web.fails("completion", "bsh").message).toContain("bash, zsh, fish, powershell");
  });
});
