// Runs every agent-bus command in a code block of the docs. If a new example needs some state, add a row to
// preparations.ts.
import { expect, test } from "bun:test";
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { freePort, NATS_SERVER, natsServer } from "../relay/sites.ts";
import { environment, newBus, PROJECT, scratch, start, until } from "../support/bus.ts";
import { commitAll } from "../support/git.ts";
import { pathWithProgram } from "../support/shell.ts";
import { FILES, FUNCTIONS, PLACEHOLDERS, PREPARATIONS, PROGRAMS } from "./preparations.ts";

/** These run until they are stopped, so they have no exit code. Each must print this, and still be running. */
const SERVERS = [
  [/agent-bus (watch|log --follow)/, /Ready\?/],
  [/agent-bus status --watch/, /my-thing/],
  [/agent-bus ui/, /http:\/\/127\.0\.0\.1:\d+/],
  [/agent-bus mcp/, /"serverInfo"/],
  [/agent-bus relay(?!.*--once)/, /linked/i],
];

/**
 * Every other command must exit with 0, except the last round of a loop over tasks, whose wait runs out. For `hook`
 * that proves little, since it exits with 0 on any fault: test/sessions plays its hosts.
 */
const EXPECTED_FAILURE = /^124 task take --wait 1s --peer builder/;

/** An example that matches is skipped on a machine that lacks the program. */
const NEEDS = [
  [/ relay |@ci/, NATS_SERVER],
  [/tls:/, Bun.which("openssl")],
  [/\bjq\b/, Bun.which("jq", { PATH: environment().PATH })],
];

const IS_POSIX = process.platform !== "win32";
const COMMAND_PATTERN = /(?<=^|[\s(])agent-bus ([a-z-]+(?: [a-z]+\b(?=\s|$))?)/gm;
const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};

/**
 * A block is one script, except in cli.md, whose lines are alternatives. A `text` block is output, in which "→" marks
 * a command to run next. The one that the demo prints is in examples.test.ts.
 */
function examplesIn(page, text) {
  return [...text.matchAll(/^ *```(\w*)\n(.*?)^ *```/gms)]
    .flatMap(([, language, code]) => {
      if (language === "text") return code.match(/(?<=→ ).*/g) ?? [];
      return page === "docs/cli.md" ? code.split("\n") : code.trim();
    })
    .filter((code) => code.match(COMMAND_PATTERN));
}

function writeProgram(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** A repository that each example gets a copy of, and a folder of stand-ins for its PATH. */
function makeTemplate() {
  const [{ root, top }, bin] = [newBus("api", "render", "qa"), scratch()];
  top("join", "web");
  for (const [file, text] of Object.entries(FILES)) writeProgram(join(root, file), text);
  commitAll(root);
  for (const [name, text] of Object.entries(PROGRAMS)) writeProgram(join(bin, name), `#!/bin/sh\n${text}\n`);
  for (const name of ["claude", "codex"]) symlinkSync(join(import.meta.dirname, "stand-in.sh"), join(bin, name));
  symlinkSync(Bun.which("agent-bus", { PATH: pathWithProgram() }), join(bin, "bus"));
  // A pipe or `|| true` hides an exit code from the shell, so each call writes down its own.
  writeProgram(join(bin, "agent-bus"), '#!/bin/sh\nbus "$@"\ncode=$?\necho "$code $*" >>"$HOME/calls"\nexit $code\n');
  return { root, bin };
}

async function natsFor(code, home) {
  if (!/ relay |@ci/.test(code)) return undefined;
  if (!code.includes("tls:")) return natsServer();
  const [cert, key] = [join(home, "cert.pem"), join(home, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=nats -addext subjectAltName=DNS:localhost".split(" ");
  execFileSync("openssl", [...request, "-out", cert, "-keyout", key], { stdio: "ignore" });
  const server = await natsServer(`tls { cert_file: "${cert}", key_file: "${key}", timeout: 30 }`);
  return Object.assign(server, { url: `tls://localhost:${server.port}`, env: { NATS_CA: cert } });
}

function killGroup(pid) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    // All of it has ended by itself.
    if (error.code !== "ESRCH") throw error;
  }
}

const template = IS_POSIX && makeTemplate();

/** Runs an example in a home of its own, and gives what went wrong. */
async function faultsOf(code) {
  const home = scratch();
  const cwd = join(home, "my-thing");
  cpSync(template.root, cwd, { recursive: true });
  // No other agent of the person who runs the tests may start.
  const config = { agents: { allowedAgents: ["claude", "codex"] }, notify: false };
  writeFileSync(join(home, "config.json"), JSON.stringify(config));
  for (const file of ["calls", "output"]) writeFileSync(join(home, file), "");
  const read = (file) => readFileSync(join(home, file), "utf8");
  await using nats = await natsFor(code, home);
  const env = environment({
    HOME: home,
    AGENT_BUS_HOME: home,
    PATH: `${template.bin}:${environment().PATH}`,
    BROWSER: "true",
    FREE_PORT: String(await freePort()),
    ...(nats && { NATS_URL: nats.url, ...nats.env }),
  });

  const [server, started] = SERVERS.find(([pattern]) => pattern.test(code)) ?? [];
  const script = [
    FUNCTIONS,
    "exec 2>>~/output",
    ...PREPARATIONS.filter(([pattern]) => pattern.test(code)).map(([, preparation]) => preparation),
    "exec >>~/output",
    PLACEHOLDERS.reduce((text, [placeholder, real]) => text.replace(placeholder, () => real), code),
    server ? "wait" : "",
  ].join("\n");
  const stdio = [server ? "pipe" : "ignore", "ignore", "ignore"];
  const shell = spawn("/bin/sh", ["-ec", script], { cwd, env, stdio, detached: true });
  if (code.includes("agent-bus mcp")) shell.stdin.write(`${JSON.stringify(INITIALIZE)}\n`);
  try {
    await until(() => shell.exitCode !== null || started?.test(read("output")), 60_000);
    const calls = read("calls").split("\n").filter(Boolean);
    const verbs = [...(server ? code.replace(server, "") : code).matchAll(COMMAND_PATTERN)];
    const faults = [
      ...calls.filter((call) => !call.startsWith("0 ") && !EXPECTED_FAILURE.test(call)).map((call) => `exit ${call}`),
      ...verbs.filter(([, verb]) => !calls.some((call) => call.includes(` ${verb}`))).map(([name]) => `no ${name}`),
      ...(shell.exitCode === (server ? null : 0) ? [] : [`the script ended with ${shell.exitCode}`]),
    ];
    return faults.length > 0 ? [...faults, read("output")] : [];
  } finally {
    killGroup(shell.pid);
    // Runs and wakers are in process groups of their own.
    if (/agents|wake|work/.test(code)) await start(home, ["stop", "--all"], { env }).done;
  }
}

const PAGES = [...readdirSync(PROJECT), ...readdirSync(join(PROJECT, "docs")).map((file) => `docs/${file}`)];
const examples = PAGES.filter((page) => page.endsWith(".md")).flatMap((page) =>
  examplesIn(page, readFileSync(join(PROJECT, page), "utf8")).map((code) => ({ page, code })),
);

for (const { page, code } of examples) {
  const canRun = IS_POSIX && NEEDS.every(([pattern, program]) => program || !pattern.test(code));
  test.concurrent.if(canRun)(`${page}: ${code.replaceAll("\n", "; ").slice(0, 100)}`, async () => {
    expect(await faultsOf(code)).toEqual([]);
  });
}

test("the examples are found, also in a list and in a block with no language", () => {
  expect(examples.length).toBeGreaterThan(150);
  expect(examplesIn("new.md", "1. Run:\n   ```\n   id=$(agent-bus list)\n   ```\n")).toEqual(["id=$(agent-bus list)"]);
});

test.concurrent.if(IS_POSIX).each([
  ["agent-bus send nobody Hi", "exit 1 send nobody Hi"],
  ["agent-bus send api Hi --loudly | cat", "exit 1 send api Hi --loudly"],
  ["agent-bus list; agent-bus recv --wait 0s", "exit 124 recv --wait 0s"],
  ["true || agent-bus list", "no agent-bus list"],
  ["agent-bus ui --port none", "the script ended with 1"],
])("an example that does not work is caught: %s", async (code, fault) => {
  expect(await faultsOf(code)).toContain(fault);
});
