import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { newTeam, snapshot } from "../files/support.ts";
import { COMMAND, environment, run, scratch, shell } from "../support/bus.ts";

/** The lines that are not `ok`, among the checks of the bus itself. */
function complaints(result) {
  const ours = /^(root|layout|disk|participants|groups|mail|holds|locks|temporary|quarantine)$/;
  return result.json.checks.filter(({ name, status }) => ours.test(name) && status !== "ok");
}

test("a healthy bus passes, and is left as it was", () => {
  const { root, web } = newTeam();
  web("send", "#team", "-s", "unread");
  const before = snapshot(root);
  const result = web.run("--json", "doctor");
  expect([result.status, result.json.ok, complaints(result)]).toEqual([0, true, []]);
  expect(result.json.checks[0]).toMatchObject({ name: "root", detail: expect.stringContaining(root) });
  expect(snapshot(root)).toEqual(before);
});

test("outside a bus, the fault says how to make one", () => {
  const result = shell(scratch()).run("--json", "doctor");
  expect([result.status, complaints(result)]).toMatchObject([
    1,
    [{ name: "root", detail: expect.stringContaining("agent-bus init") }],
  ]);
});

test("each fault comes with its cure, and --fix applies them and deletes no message", () => {
  const { web, api, path } = newTeam();
  web("send", "#team", "-s", "broadcast");
  web("send", "api", "-s", "direct");
  const group = JSON.parse(readFileSync(path("groups", "team", "group.json"), "utf8"));
  const faults = {
    "participants/api/state.json": '{"phase": "napping"}',
    "participants/api/inbox/20300101T000000Z-00000000.json": '{"v": 1, "subject": "half',
    "groups/team/group.json": JSON.stringify({ ...group, members: [...group.members, "ghost"] }),
    "locks/state-web": '{"token": "0123456789", "space": "elsewhere", "pid": 1, "start": "", "at": 0}',
    "tmp/1000000000000-abc": "abandoned",
    [`tmp/${Date.now()}-abc`]: "being written",
    replies: "not a folder",
  };
  for (const [file, text] of Object.entries(faults)) writeFileSync(path(file), text);

  const found = web.run("--json", "doctor");
  expect(found.status).toBe(1);
  expect(complaints(found).map(({ name }) => name)).toEqual([
    "layout",
    "participants",
    "groups",
    "mail",
    "locks",
    "temporary",
  ]);
  for (const { cure } of complaints(found)) expect(cure).toContain("agent-bus doctor --fix");

  expect(web("doctor", "--fix").ok).toBe(true);
  expect(new Set(complaints(web.run("--json", "doctor")).map(({ name }) => name))).toEqual(new Set(["quarantine"]));
  const setAside = Object.values(snapshot(path("quarantine"))).join();
  for (const text of ["napping", "half", "not a folder"]) expect(setAside).toContain(text);
  expect(readdirSync(path("tmp"))).toHaveLength(1);
  expect(api.subjects()).toEqual(["broadcast", "direct"]);
});

test("a participant whose state was deleted gets a new one, and its mail back", () => {
  const { web, api, path } = newTeam();
  web("send", "#team", "-s", "kept");
  rmSync(path("participants", "api", "state.json"));
  web("doctor", "--fix");
  expect(api.subjects()).toEqual(["kept"]);
});

test("--fix leaves alone what a newer release wrote", () => {
  const { web, path } = newTeam();
  const file = path("participants", "api", "inbox", "20300101T000000Z-00000000.json");
  writeFileSync(file, '{"v": 2}');
  expect(complaints(web.run("--json", "doctor", "--fix"))).toMatchObject([
    { status: "fault", detail: expect.stringContaining("Upgrade") },
  ]);
  expect(existsSync(file)).toBe(true);
});

test("a bus that is not flushed gets a warning, and passes", () => {
  const { web } = newTeam();
  const result = run(web.cwd, ["--json", "doctor"], { env: { AGENT_BUS_FSYNC: "0" } });
  expect([result.status, complaints(result)]).toMatchObject([0, [{ name: "disk", status: "warn" }]]);
});

const canTrace = spawnSync("strace", ["true"]).status === 0;
if (!canTrace) console.log("Skipping the test of a disk without links: it needs strace.");

test.if(canTrace)("a disk that refuses links, or cannot be watched, gets a warning and still carries mail", () => {
  const { web, api } = newTeam();
  const crippled = ({ cwd }, ...args) => {
    const faults = ["-e", "inject=?link,linkat:error=EPERM", "-e", "inject=inotify_add_watch:error=ENOSPC"];
    const { stdout } = spawnSync("strace", ["-f", "-o", "/dev/null", ...faults, ...COMMAND, "--json", ...args], {
      cwd,
      env: environment(),
    });
    return { json: JSON.parse(String(stdout)) };
  };
  expect(
    complaints(crippled(web, "doctor"))
      .map(({ detail }) => detail)
      .join(),
  ).toMatch(/cannot be watched.*no hard links/);
  crippled(web, "send", "#team", "-s", "copied");
  expect(crippled(api, "recv").json.messages).toMatchObject([{ subject: "copied" }]);
});
