import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shimTarget } from "../../src/system/programs.ts";
import { bridge, ECHO, SH, script, standIn } from "./support.ts";

function executable(path, text) {
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

test("folders are compared by real path, and a denial outranks an allowance", () => {
  const agents = bridge();
  const at = (name) => join(agents.dir, name);
  for (const name of ["project/secret", "project-2"]) mkdirSync(at(name));
  symlinkSync(at("project-2"), at("project/out"));
  symlinkSync(at("project"), at("alias"));
  agents.configure({ allowedCwd: [at("alias")], deniedCwd: [at("alias/secret")] });
  expect(agents.finish("sh", "pwd", "--cwd", at("alias")).text).toBe(agents.project);
  expect(agents.fails("run", "sh", "pwd", "--cwd", "out").message).toMatch(/really .*project-2.*outside.*alias/);
  expect(agents.fails("run", "sh", "pwd", "--cwd", "secret").message).toContain("deniedCwd");
  expect(agents.fails("run", "sh", "pwd", "--cwd", "nowhere").message).toContain('cwd "nowhere" is not a folder');
});

test("full needs the config, and a follow-up is held to today's config", () => {
  const agents = bridge();
  expect(agents.fails("run", "echo", "x", "--permission", "full").message).toMatch(/maxPermission.*read-only or edit/);
  agents.configure({ maxPermission: "full" });
  const { sessionId } = agents.finish("echo", "x", "--permission", "full");
  agents.configure({ maxPermission: "read-only" });
  expect(agents.fails("send", sessionId, "y").code).toBe("run_refused");
  expect(agents("run", "echo", "x", "--wait", "60s").permission).toBe("read-only");
});

test("a run has no more permission or depth than its parent's record allows, whatever its environment says", () => {
  const nests = script("nests", 'unset AGENT_BUS_RUN; "$@" agents run $(cat) --wait 60s 2>&1; true');
  const agents = bridge({ descriptors: [ECHO, nests], maxPermission: "full" });
  expect(agents.finish("nests", "echo inner").text).toContain("│ inner");
  expect(agents.finish("nests", "echo inner --permission full").text).toContain('the run that asks for it has "edit"');
  expect(agents.finish("nests", "echo inner", "--permission", "read-only").text).toContain("is read-only");
  agents.configure({ descriptors: [ECHO, nests], maxDepth: 1 });
  expect(agents.finish("nests", "echo inner").text).toContain("maxDepth");
});

test("an agent that is barred, undrivable or unconfinable is refused with the reason", () => {
  const agents = bridge({}, { HERMES_PATH: "/bin/cat" });
  expect(agents.fails("run", "mimo", "x").message).toContain("desktop app");
  expect(agents.fails("run", "hermes", "x").message).toContain("maxPermission");
  expect(agents.fails("run", "echo", "x", "--mode", "connect").message).toContain('Use "spawn"');
  agents.configure({ allowedAgents: ["Echo"] });
  expect(agents.fails("run", "sh", "x").message).toContain("allows only: echo");
  expect(agents.raw(["probe"]).stdout).toMatch(/^Not in agents.allowedAgents: sh, claude, /m);
});

test("an override, an interpreter, _PATH and _MODEL each take effect", () => {
  const agents = bridge();
  const plain = executable(join(agents.dir, "plain"), 'echo "plain $*"');
  chmodSync(plain, 0o644);
  agents.configure({ overrides: { generic: { command: { executable: plain, args: ["{model}"] } } } });
  expect(agents.fails("run", "generic", "x").message).toContain("not executable");
  agents.configure({
    overrides: { generic: { model: "m0", command: { executable: plain, interpreter: "sh", args: ["{model}"] } } },
  });
  expect(agents.finish("generic", "x").text).toBe("plain m0");
  Object.assign(agents.env, {
    GENERIC_PATH: executable(join(agents.dir, "other"), 'echo "other $*"'),
    GENERIC_MODEL: "m1",
  });
  expect(agents.finish("generic", "x").text).toBe("other m1");
});

test("a config is read as editors save it, and its mistakes are named", () => {
  const agents = bridge();
  const save = (content) => writeFileSync(join(agents.home, "config.json"), content);
  const text = `\uFEFF// mine\r\n{"Agents": {"maxpermission": "Read-Only", /* x */ "descriptors": [${JSON.stringify(ECHO)},],}}\r\n`;
  for (const encoding of ["utf8", "utf16le"]) {
    save(Buffer.from(text, encoding));
    expect(agents("run", "echo", "x", "--wait", "60s").permission).toBe("read-only");
  }
  const mistakes = {
    '{"agents":{"maxConcurent":2}}': 'Did you mean "maxConcurrent"?',
    '{"agent":{}}': 'Did you mean "agents"?',
    '{"agents":{"maxConcurrent":"2"}}': "agents.maxConcurrent should be a whole number",
    '{"agents":{"deniedCwd":["secret"]}}': "agents.deniedCwd.0 should be an absolute path",
    '{"agents":{"descriptors":[{"id":"x"}]}}': "agents.descriptors.0.command is missing",
    '{"agents":{"overrides":{"cladue":{}}}}': 'Did you mean "claude"?',
    '{"agents":{': "not valid JSON",
  };
  for (const [content, advice] of Object.entries(mistakes)) {
    save(content);
    expect(agents.fails("run", "echo", "x")).toEqual({ code: "bad_config", message: expect.stringContaining(advice) });
  }
});

test("probe finds a CLI off the PATH, never one in the current folder, and caches versions", () => {
  const agents = bridge({ descriptors: [SH, standIn("claude")] }, { PATH: ".:/usr/bin:/bin" });
  executable(join(agents.home, ".nvm/versions/node/v22.1.0/bin/kimi"), "#!/usr/bin/env its-runtime\n");
  executable(join(agents.home, ".nvm/versions/node/v22.1.0/bin/its-runtime"), "#!/bin/sh\necho kimi 4.5.6\n");
  executable(join(agents.home, ".local/bin/grok"), "#!/usr/bin/env no-such-runtime\n");
  executable(join(agents.project, "hermes"), "#!/bin/sh\n");
  // Whatever this machine has installed stays out of it.
  agents.configure({ descriptors: [SH, standIn("claude")], allowedAgents: ["fake-claude", "kimi", "grok", "hermes"] });
  const found = Object.fromEntries(agents("probe").agents.map((agent) => [agent.id, agent]));
  expect(found).toMatchObject({
    "fake-claude": { available: true, version: "1.2.3" },
    kimi: { available: true, version: "4.5.6" },
    grok: { available: false, reason: expect.stringContaining("no-such-runtime") },
    hermes: { available: false, reason: expect.stringContaining("HERMES_PATH") },
    mimo: { available: false, reason: expect.stringContaining("no CLI") },
  });
  agents("probe");
  agents("probe", "--refresh");
  expect(readFileSync(join(agents.home, "versions"), "utf8")).toBe("asked\nasked\n");
});

test("a CLI is found in the folder where its own installer puts it", () => {
  const agents = bridge({ allowedAgents: ["claude", "opencode"] }, { PATH: "/nowhere" });
  executable(join(agents.home, ".claude/local/claude"), "#!/bin/sh\necho 7.7.1\n");
  executable(join(agents.home, ".opencode/bin/opencode"), "#!/bin/sh\necho 7.7.2\n");
  const found = Object.fromEntries(agents("probe").agents.map(({ id, version }) => [id, version]));
  expect(found).toMatchObject({ claude: "7.7.1", opencode: "7.7.2" });
});

test("the .cmd shims of Windows are understood", () => {
  expect(shimTarget('& "%_prog%"  "%dp0%\\node_modules\\a\\cli.js" %*\r\n')).toBe("node_modules\\a\\cli.js");
  expect(shimTarget('  "%~dp0\\node.exe"  "%~dp0\\..\\a\\cli.js" %*\r\n')).toBe("..\\a\\cli.js");
  expect(shimTarget("@echo off\r\ncall other %1\r\n")).toBeUndefined();
});
