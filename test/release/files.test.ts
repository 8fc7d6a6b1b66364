// AGENT_BUS_TEST_RELEASE is a folder that `npm run release` wrote.
import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { unzipSync } from "fflate";
import { extract } from "tar";
import manifest from "../../package.json" with { type: "json" };
import { verifyPageHashes } from "../../scripts/release/signature.ts";
import { executableName, isMacos, isThisSystem, isWindows, TARGETS } from "../../scripts/release/targets.ts";
import { environment, PROJECT, scratch } from "../support/bus.ts";

const release = process.env.AGENT_BUS_TEST_RELEASE;
const read = (...parts) => readFileSync(join(release, ...parts));
const sha256 = (bytes) => Bun.SHA256.hash(bytes, "hex");

/** The machine field of each format's header. */
const MACHINE = {
  linux: (bytes) => ({ 62: "x64", 183: "arm64" })[bytes.readUInt16LE(18)],
  darwin: (bytes) => ({ 16777223: "x64", 16777228: "arm64" })[bytes.readUInt32LE(4)],
  windows: (bytes) => ({ 34404: "x64" })[bytes.readUInt16LE(bytes.readUInt32LE(60) + 4)],
};

function unpack(target) {
  if (isWindows(target)) return unzipSync(read(`agent-bus-${target.name}.zip`));
  const cwd = scratch();
  extract({ file: join(release, `agent-bus-${target.name}.tar.gz`), cwd, sync: true });
  return Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name))]));
}

test("SHA256SUMS holds the checksum of every file", () => {
  const lines = String(read("SHA256SUMS")).trim().split("\n");
  expect(lines).toHaveLength(2 * TARGETS.length + 4);
  for (const [sum, name] of lines.map((line) => line.split("  "))) expect(sha256(read(name))).toBe(sum);
});

test.each(TARGETS)("$name is built for its system, and archived with its licences", (target) => {
  const [system, cpu, libc] = target.name.split("-");
  const executable = read(executableName(`agent-bus-${target.name}`, target));
  expect(MACHINE[system](executable)).toBe(cpu);
  expect(executable.subarray(0, 4096).includes("ld-musl")).toBe(libc === "musl");
  const { [executableName("agent-bus", target)]: archived, ...papers } = unpack(target);
  expect(sha256(archived)).toBe(sha256(executable));
  expect(Object.keys(papers).sort()).toEqual(["LICENSE", "THIRD-PARTY-NOTICES.txt"]);
});

test.each(TARGETS.filter(isMacos))("every page of $name matches its signature, and a change is caught", ({ name }) => {
  const executable = read(`agent-bus-${name}`);
  expect(verifyPageHashes(executable)).toBeGreaterThan(1_000);
  expect(() => verifyPageHashes(Buffer.concat([executable, Buffer.of(0)]))).toThrow("not the end");
  executable[executable.length >> 1] ^= 1;
  expect(() => verifyPageHashes(executable)).toThrow("does not match");
});

test("the notices cover the runtime, the program's libraries and the page's", () => {
  const notices = String(read("THIRD-PARTY-NOTICES.txt"));
  for (const name of ["Bun", "valibot", "@modelcontextprotocol/sdk", "preact"]) expect(notices).toContain(`\n${name} `);
});

test("the lockfile names no registry", () => {
  expect(readFileSync(join(PROJECT, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

const SCRIPTS = [
  { name: "install.sh", runner: ["sh"], target: TARGETS.find(isThisSystem) },
  { name: "install.ps1", runner: ["pwsh", "-NoProfile", "-File"], target: TARGETS.find(isWindows) },
];

for (const { name, runner, target } of SCRIPTS) {
  const [shell, ...flags] = runner;
  describe.if(Bun.which(shell) !== null && (shell === "pwsh" || process.platform !== "win32"))(name, () => {
    const archive = `agent-bus-${target.name}${isWindows(target) ? ".zip" : ".tar.gz"}`;
    const installed = (folder) => join(folder, executableName("agent-bus", target));
    const wanted = () => sha256(read(executableName(`agent-bus-${target.name}`, target)));

    async function install(from, folder) {
      const env = environment({ NO_COLOR: "1", POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" });
      const child = Bun.spawn([Bun.which(shell), ...flags, join(release, name), from, folder], { env, stderr: "pipe" });
      return { stdout: await child.stdout.text(), stderr: await child.stderr.text(), status: await child.exited };
    }

    test("installs from a folder, over an older copy", async () => {
      const folder = scratch();
      writeFileSync(installed(folder), "older");
      expect(await install(release, folder)).toMatchObject({ status: 0, stdout: expect.stringContaining("PATH") });
      expect(readdirSync(folder)).toEqual([basename(installed(folder))]);
      expect(sha256(readFileSync(installed(folder)))).toBe(wanted());
      if (isThisSystem(target))
        expect(execFileSync(installed(folder), ["--version"], { encoding: "utf8" })).toBe(`${manifest.version}\n`);
    });

    test("installs from a URL, into a new folder with a space in its name", async () => {
      const fetch = ({ url }) => new Response(Bun.file(join(release, basename(url))));
      using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
      const folder = join(scratch(), "my tools", "bin");
      expect((await install(`${server.url}download/`, folder)).status).toBe(0);
      expect(sha256(readFileSync(installed(folder)))).toBe(wanted());
    });

    test("refuses a damaged archive, and keeps what was installed", async () => {
      const [damaged, folder] = [scratch(), scratch()];
      cpSync(join(release, "SHA256SUMS"), join(damaged, "SHA256SUMS"));
      writeFileSync(join(damaged, archive), read(archive).subarray(0, -1));
      writeFileSync(installed(folder), "older");
      expect(await install(damaged, folder)).toMatchObject({ status: 1, stderr: expect.stringContaining("checksum") });
      expect(readFileSync(installed(folder), "utf8")).toBe("older");
    });

    test("refuses a release that has no checksum for it", async () => {
      const [unlisted, folder] = [scratch(), scratch()];
      expect(await install(unlisted, folder)).toMatchObject({ status: 1, stderr: expect.stringContaining("Cannot") });
      writeFileSync(join(unlisted, "SHA256SUMS"), "");
      cpSync(join(release, archive), join(unlisted, archive));
      expect((await install(unlisted, folder)).status).toBe(1);
      expect(existsSync(installed(folder))).toBe(false);
    });
  });
}
