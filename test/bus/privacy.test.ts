import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { COMMAND, environment, newBus, run, scratch, shell } from "../support/bus.ts";

const modeOf = (path) => statSync(path).mode & 0o7777;

describe.skipIf(process.platform === "win32")("who may enter the bus folder", () => {
  test("a run cannot open the bus to other users", () => {
    const { root, path } = newBus();
    const { error } = run(root, ["--json", "init", "--shared"], { env: { AGENT_BUS_RUN: "run-1a2b3c4d" } });
    expect([error.code, modeOf(path())]).toEqual(["not_allowed", 0o700]);
  });

  test("a new bus is private, in a folder that was made for a sandbox too, and bus.json is not", () => {
    const root = scratch();
    mkdirSync(join(root, ".agent-bus"), 0o755);
    shell(root)("init");
    expect([modeOf(join(root, ".agent-bus")), modeOf(newBus().path())]).toEqual([0o700, 0o700]);
    expect(modeOf(join(root, "bus.json"))).toBe(0o644 & ~process.umask());
  });

  test.each([
    ["755", "022", "700"],
    ["750", "022", "700"],
    ["775", "022", "775"],
    ["2775", "002", "2775"],
    ["777", "022", "777"],
    ["775", "002", process.getuid?.() === process.getgid?.() ? "700" : "775"],
  ])("a bus of mode %s, opened under the umask %s, has the mode %s", (before, umask, after) => {
    const { root, path } = newBus();
    spawnSync("chmod", [before, path()]);
    spawnSync("sh", ["-c", `umask ${umask}; "$@" list`, "sh", ...COMMAND], { cwd: root, env: environment() });
    expect(modeOf(path()).toString(8)).toBe(after);
  });

  test.if(process.getuid?.() === 0 && COMMAND.length === 1 && Bun.which("setpriv") !== null)(
    "another user can read no mail until init --shared, and then only a member of the group",
    () => {
      const root = mkdtempSync(join(tmpdir(), "agent-bus-users-"));
      try {
        chmodSync(root, 0o755);
        chownSync(root, 61001, 61001);
        copyFileSync(COMMAND[0], join(root, "program"));
        const user =
          (id, groups) =>
          (...words) =>
            spawnSync("setpriv", [`--reuid=${id}`, `--regid=${id}`, `--groups=${groups}`, ...words], {
              cwd: root,
              env: environment({ AGENT_BUS_ROOT: root, HOME: "/nonexistent", AGENT_BUS_HOME: "/nonexistent" }),
              encoding: "utf8",
            });
        const [owner, member, stranger] = [user(61001, 61001), user(61002, 61001), user(61003, 61003)];
        for (const words of ["init", "join web", "join api", "send api -s Secret -p web"])
          expect(owner("./program", ...words.split(" ")).status).toBe(0);
        expect(member("grep", "-rl", "Secret", ".agent-bus").stdout).toBe("");
        expect(member("./program", "list").stderr).toContain("init --shared");

        // As under the umask 077.
        chmodSync(join(root, "bus.json"), 0o600);
        expect(owner("./program", "init", "--shared").status).toBe(0);
        expect(member("./program", "doctor").stdout).not.toContain("damaged");
        expect(member("./program", "init", "--shared").status).toBe(0);
        const setup = member("env", "AGENT_BUS_ROOT=", "./program", "setup", "claude", "--root", root);
        expect(setup.stderr).toContain("for setup and for your agents");
        expect(stranger("./program", "list").stderr).toContain("shared with group 61001, which you are not in");
        expect(member("./program", "recv", "-p", "api").stdout).toContain("Secret");
        expect(member("./program", "send", "web", "-s", "Reply", "-p", "api").status).toBe(0);
        expect(owner("./program", "recv", "-p", "web").stdout).toContain("Reply");
        expect(stranger("grep", "-rl", "Secret", ".agent-bus").stdout).toBe("");
      } finally {
        rmSync(root, { recursive: true, force: true });
      }
    },
  );
});
