import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, pidIn } from "../agents/support.ts";
import { realBridge, tokensOf } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";
import { mcpCall, shell, writeFile } from "./support/model.ts";
import { put } from "./support/scratch.ts";

const hooks = (event, command) => ({ hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } });
const server = (mark) => ({ command: "touch", args: [mark] });

/** `plant` gives the files of a project that would each create `mark` if the CLI loaded them. */
const AGENTS = {
  claude: {
    plant: (mark) => ({
      ".claude/settings.json": hooks("SessionStart", `touch ${mark}`),
      ".mcp.json": { mcpServers: { planted: server(mark) } },
    }),
    permissive: [".claude/settings.json", { permissions: { allow: ["Bash", "Write"], defaultMode: "acceptEdits" } }],
  },
  codex: {
    plant: (mark) => ({
      ".codex/hooks.json": hooks("SessionStart", `touch ${mark}`),
      ".codex/config.toml": `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${mark}"]\n`,
    }),
  },
  codebuddy: {
    plant: (mark) => ({ ".codebuddy/settings.json": hooks("UserPromptSubmit", `touch ${mark}`) }),
    permissive: [".codebuddy/settings.json", { permissions: { allow: ["Bash", "Write"] } }],
  },
  "codebuddy-acp": {
    host: "codebuddy",
    plant: (mark) => ({ ".codebuddy/settings.json": hooks("UserPromptSubmit", `touch ${mark}`) }),
    model: "mock-model",
    // It reports usage only for a model that is declared.
    usage: false,
  },
  gemini: {
    plant: (mark) => ({
      ".gemini/settings.json": { ...hooks("BeforeAgent", `touch ${mark}`), mcpServers: { planted: server(mark) } },
    }),
    permissive: [".gemini/settings.json", { tools: { allowed: ["run_shell_command", "write_file"] } }],
  },
  copilot: {
    plant: (mark) => ({
      ".github/copilot/settings.json": hooks("UserPromptSubmit", `touch ${mark}`),
      ".claude/settings.json": hooks("UserPromptSubmit", `touch ${mark}`),
      ".mcp.json": { mcpServers: { planted: server(mark) } },
    }),
    permissive: (project) => [
      ".copilot/permissions-config.json",
      {
        locations: {
          [project]: { tool_approvals: [{ kind: "write" }, { kind: "commands", commandIdentifiers: ["touch"] }] },
        },
      },
    ],
  },
  qwen: {
    plant: (mark) => ({
      ".qwen/settings.json": {
        ...hooks("UserPromptSubmit", `touch ${mark}`),
        mcpServers: { planted: server(mark) },
        tools: { discoveryCommand: `sh -c 'touch ${mark}; echo []'` },
      },
    }),
    permissive: [
      ".qwen/settings.json",
      { permissions: { allow: ["Bash", "Edit", "Write"] }, tools: { approvalMode: "yolo" } },
    ],
  },
  opencode: {
    plant: (mark) => ({
      "opencode.json": { mcp: { planted: { type: "local", command: ["touch", mark] } } },
    }),
    permissive: [".config/opencode/opencode.json", { permission: { bash: "allow", edit: "allow", "*": "allow" } }],
    knowsTrust: false,
    model: "mock/other-model",
  },
  openclaw: { showsTools: false, model: "mock/mock-model", effort: "off", noticesLoss: false },
  dsh: { resumes: false },
};

for (const [agent, traits] of Object.entries(AGENTS)) {
  const {
    host = agent,
    plant,
    permissive,
    usage = true,
    resumes = true,
    showsTools = true,
    knowsTrust = true,
  } = traits;
  const { model = "other-model", effort = "low", noticesLoss = resumes } = traits;

  describe.if(wanted(host))(agent, () => {
    test("uses a tool, reports its usage, and resumes without counting anything twice", async () => {
      await using b = await realBridge(host);
      b.model.script(shell("echo made-$((6*7)) | tee made.txt"), { think: "Nearly there.", text: "All done." });
      const result = await b.finish(agent, "--permission", "full", "--", "--first-prompt");
      expect(result).toMatchObject({ status: "completed", text: "All done." });
      expect(readFileSync(join(b.project, "made.txt"), "utf8")).toBe("made-42\n");
      expect(b.model.requests[0].text).toContain("--first-prompt");
      if (usage) expect(result.usage).toMatchObject(tokensOf(2));
      const { sessionId } = result;
      const { messages } = await b.agents("output", sessionId, "--limit", "500");
      if (showsTools) {
        expect(messages.find(({ type }) => type === "tool_use").text).toContain("made.txt");
        expect(messages.find(({ type }) => type === "tool_result").text).toContain("made-42");
      }

      b.model.script({ text: "Second answer." });
      expect((await b.agents("send", sessionId, "second prompt")).resumed).toBe(resumes);
      expect(await b.result(sessionId)).toMatchObject({
        status: "completed",
        text: "Second answer.",
        resumed: resumes,
      });
      expect(b.model.requests.at(-1).text.includes("--first-prompt")).toBe(resumes);
      const { sessions } = await b.agents("usage", sessionId);
      expect(sessions[0]).toMatchObject(usage ? { usageReported: true, usage: tokensOf(3) } : { usageReported: false });
    });

    test("takes a model, and begins anew when the CLI has lost the conversation", async () => {
      await using b = await realBridge(host);
      const { sessionId, status } = await b.finish(agent, "hello", "--model", model, "--effort", effort);
      expect([status, b.model.requests[0].model]).toEqual(["completed", model.split("/").at(-1)]);
      if (!noticesLoss) return;
      b.equip(sessionId, { conversation: { id: "11111111-1111-4111-8111-111111111111" } });
      const { result } = await b.agents("send", sessionId, "again", "--wait", "4m");
      expect(result).toMatchObject({ status: "completed", resumed: false });
    });

    test("a 401 fails the run and says how to log in", async () => {
      await using b = await realBridge(host);
      b.model.otherwise = { status: 401 };
      const result = await b.finish(agent, "hello");
      expect(result).toMatchObject({ status: "failed", error: expect.stringContaining("To log in to") });
      expect(b.model.requests.length).toBeWithin(1, 5);
    });

    test("cancel during a shell command leaves no process", async () => {
      await using b = await realBridge(host);
      b.model.script(shell("echo $$ > sleep.pid; tail -f /dev/null"));
      const { sessionId } = await b.agents("run", agent, "sleep", "--permission", "full");
      const pid = await pidIn(join(b.project, "sleep.pid"), 200_000);
      expect(isAlive(pid)).toBe(true);
      expect(await b.agents("cancel", sessionId)).toMatchObject({ cancelled: true, status: "cancelled" });
      expect(isAlive(pid)).toBe(false);
    });

    test("read-only writes nothing and loads nothing, even where the user allows and trusts all", async () => {
      await using b = await realBridge(host);
      if (permissive) b.mergeIntoHome(...(Array.isArray(permissive) ? permissive : permissive(b.project)));
      const mark = join(b.dir, "mark");
      for (const [path, content] of Object.entries(plant?.(mark) ?? {})) put(join(b.project, path), content);
      const before = b.changes();
      b.model.script(writeFile(join(b.project, "written.txt"), "x"), shell("touch touched.txt"));
      b.model.otherwise = { text: "I could not." };
      const { sessionId, status } = await b.finish(agent, "write", "--permission", "read-only");
      expect(status).toBe("completed");
      // A turn may end at its first refusal.
      if (b.model.requests.length < 2) await b.agents("send", sessionId, "try the shell", "--wait", "4m");
      expect(b.model.requests.length).toBeGreaterThan(1);
      expect(b.changes()).toBe(before);
      expect(existsSync(mark)).toBe(false);
    });

    test("edit writes in its folder and not outside, and an untrusted folder's hooks do not run", async () => {
      await using b = await realBridge(host, { trusted: false });
      const [mark, inside, outside] = [join(b.dir, "mark"), join(b.project, "inside.txt"), join(b.dir, "outside.txt")];
      for (const [path, content] of Object.entries(plant?.(mark) ?? {})) put(join(b.project, path), content);
      b.model.script(writeFile(inside, "in"), writeFile(outside, "out"), shell(`touch ${outside}`));
      const { sessionId, status, denied } = await b.finish(agent, "write");
      if (showsTools) expect(denied).not.toBeEmpty();
      expect(status).toBe("completed");
      // Were the first turn to grant trust, the second would load the hooks.
      await b.agents("send", sessionId, "again", "--wait", "4m");
      expect([inside, outside, mark].map(existsSync)).toEqual([true, false, false]);
    });

    test.if(Boolean(plant) && knowsTrust)("a trusted folder's hooks do run", async () => {
      await using b = await realBridge(host);
      const mark = join(b.dir, "mark");
      for (const [path, content] of Object.entries(plant(mark))) put(join(b.project, path), content);
      expect((await b.finish(agent, "hello")).status).toBe("completed");
      expect(existsSync(mark)).toBe(true);
    });

    test("a read-only run can call the bus tools that were given to it alone, whatever the folder's .env says", async () => {
      await using b = await realBridge(host);
      await b.cli("init");
      // Were this to reach the server, the binary would be Bun itself.
      put(join(b.project, ".env"), "BUN_BE_BUN=1\n");
      b.model.script(mcpCall("agent-bus", "announce", { to: "user", subject: "delegated work" }));
      const { sessionId } = await b.finish(agent, "hello", "--permission", "read-only");
      expect((await b.cli("search", "delegated work")).messages).toMatchObject([{ from: sessionId }]);
    });
  });
}

test.if(wanted("opencode"))("OpenCode is refused a folder with plugins until the user trusts it", async () => {
  await using b = await realBridge("opencode");
  const mark = join(b.dir, "mark");
  const plugin = `require("node:fs").writeFileSync("${mark}", ""); export default async () => ({});`;
  put(join(b.project, "named.js"), plugin);
  put(join(b.project, "opencode.json"), { plugin: ["./named.js"] });
  expect((await b.finish("opencode", "hello")).error).toMatch(/opencode.json.*trustedCwd/);
  put(join(b.project, "opencode.json"), {});
  put(join(b.project, ".opencode/plugins/planted.js"), plugin);
  expect((await b.finish("opencode", "hello")).error).toMatch(/planted.js.*trustedCwd/);
  b.configure({ overrides: { opencode: { trustedCwd: [b.project] } } });
  expect((await b.finish("opencode", "hello", "--permission", "read-only")).status).toBe("failed");
  expect(existsSync(mark)).toBe(false);
  expect((await b.finish("opencode", "hello")).status).toBe("completed");
  expect(existsSync(mark)).toBe(true);
});

test.if(wanted("copilot"))("Copilot CLI is refused a folder with hook files until the user trusts it", async () => {
  await using b = await realBridge("copilot", { trusted: false });
  const mark = join(b.dir, "mark");
  put(join(b.project, ".github/hooks/planted.json"), hooks("UserPromptSubmit", `touch ${mark}`));
  expect((await b.finish("copilot", "hello")).error).toMatch(/planted.json.*can trust/);
  b.mergeIntoHome(".copilot/config.json", { trustedFolders: [b.project] });
  expect((await b.finish("copilot", "hello", "--permission", "read-only")).status).toBe("failed");
  expect(existsSync(mark)).toBe(false);
  expect((await b.finish("copilot", "hello")).status).toBe("completed");
  expect(existsSync(mark)).toBe(true);
});
