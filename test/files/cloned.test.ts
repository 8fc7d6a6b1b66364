// A cloned repository can hold any files and symlinks.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { newBus, scratch, shell } from "../support/bus.ts";
import { newTeam, snapshot } from "./support.ts";

const onUnix = test.if(process.platform !== "win32");

onUnix("nothing is read or written through a symlink, whichever file or folder of the bus it replaces", () => {
  const { root, web, api, path } = newTeam();
  const note = web("send", "#team", "-s", "MARK");
  web("state", "--now", "MARK");
  web("board", "team", "-m", "MARK");
  web("hold", "a.ts", "--why", "MARK");
  api("recv");
  const ask = web("ask", "api", "-s", "MARK");
  api("answer", ask.id, "-s", "MARK");
  web("send", "api", "-s", "MARK", "--reply-to", note.id);
  web("send", "#team", "-s", "MARK");
  const open = web("ask", "api", "-s", "MARK");
  mkdirSync(path("deleted", "1000000000000-old"), { recursive: true });
  const commands = [
    ["send", "#team", "-s", "x", "--peer", "web", "--reply-to", note.id],
    ["show", note.id],
    ["show", ask.id],
    ["pending"],
    ["list"],
    ["log"],
    ["search", "SECRET"],
    ["board", "team"],
    ["recv"],
    ["answer", open.id, "-s", "x"],
    ["board", "team", "-m", "x"],
    ["hold", "b.ts"],
    ["gc", "--older-than", "0s"],
    ["doctor", "--fix"],
  ];
  // One of each kind of place.
  const kindOf = (file) => file.replace(/\d{8}T[^/]*|\d+$/g, "N").replace(/web(?!.state)/, "api");
  const places = new Map(readdirSync(path(), { recursive: true }).map((file) => [kindOf(file), file]));

  for (const place of ["", ...places.values()]) {
    const [clone, outside] = [scratch(), scratch()];
    cpSync(root, clone, { recursive: true });
    const [link, target] = [join(clone, ".agent-bus", place), join(outside, "target")];
    renameSync(link, target);
    symlinkSync(relative(dirname(link), target), link);
    for (const file of Object.entries(snapshot(outside)).flatMap(([file, content]) =>
      content ? join(outside, file) : [],
    ))
      writeFileSync(file, readFileSync(file, "utf8").replaceAll("MARK", "SECRET"));
    const before = snapshot(outside);
    for (const command of commands) {
      const { stdout, stderr } = shell(join(clone, "api")).run("--json", ...command);
      expect([place, command[0], /.{0,80}(SECRET|"internal").{0,80}/.exec(stdout + stderr)?.[0]]).toEqual([
        place,
        command[0],
        undefined,
      ]);
    }
    expect([place, snapshot(outside)]).toEqual([place, before]);
  }
});

onUnix("join does not write through a symlinked .bus-peer", () => {
  const { root } = newBus();
  const outside = join(scratch(), "profile");
  writeFileSync(outside, "mine\n");
  symlinkSync(outside, join(root, ".bus-peer"));
  for (const flags of [[], ["--default"]]) shell(root).run("join", "web", ...flags);
  expect(readFileSync(outside, "utf8")).toBe("mine\n");
});

onUnix("a FIFO in a file's place holds up nobody", () => {
  const { web, api, path } = newTeam();
  const log = path("log", readdirSync(path("log"))[0]);
  rmSync(log);
  spawnSync("mkfifo", [log, path("participants", "api", "inbox", "a.json"), path("groups", "team", "order", "last")]);
  web("send", "#team", "-s", "through");
  expect(api.subjects()).toEqual(["through"]);
  expect(web("log").events).toEqual([]);
});

test("no name, id or member leads outside the bus", () => {
  const { root, web, api, path } = newTeam();
  const outside = join(root, "outside");
  cpSync(path("participants", "api"), outside, { recursive: true });
  const [before, way] = [snapshot(outside), "../../outside"];
  writeFileSync(path("groups", "team", "group.json"), JSON.stringify({ members: ["web", "api", way] }));
  for (const command of [
    ["send", way, "-s", "x"],
    ["state", way],
    ["recv", "--peer", way],
    ["join", way],
    ["board", way],
    ["show", `${way}/state`],
    ["group", "rename", "team", way],
  ])
    expect(web.fails(...command).code).toMatch(/^(unknown|invalid)_/);
  const ask = web("ask", "api", "-s", "Forged");
  writeFileSync(path("participants", "api", "inbox", `${ask.id}.json`), JSON.stringify({ ...ask, from: way }));
  expect(api.subjects()).toEqual([]);
  web("send", "#team", "-s", "x");
  web("gc", "--older-than", "0s");
  web("group", "delete", "team");
  expect(snapshot(outside)).toEqual(before);
});

test("a repository's bunfig.toml, .env and package.json run nothing and redirect nothing", () => {
  const [{ web }, other] = [newBus("web"), newBus("web")];
  const files = {
    "bunfig.toml": 'preload = ["./run.js"]\n',
    "run.js": 'require("node:fs").writeFileSync("ran", "");\n',
    "package.json": '{"main": "run.js", "scripts": {"whoami": "touch ran"}}\n',
    ".env": `AGENT_BUS_ROOT=${other.root}\n`,
  };
  const before = web("whoami");
  for (const [file, text] of Object.entries(files)) writeFileSync(join(web.cwd, file), text);
  expect(web("whoami")).toEqual(before);
  expect(existsSync(join(web.cwd, "ran"))).toBe(false);
});

test("text that was written straight into the bus's files stays text in every view", () => {
  const { root, web, api, path } = newTeam();
  const ask = web("ask", "api", "-s", "MARK", "-b", "MARK");
  web("state", "--role", "MARK", "--now", "MARK", "--phase", "blocked", "--blockers", "MARK", "--wants", "MARK");
  web("group", "create", "team", "--purpose", "MARK");
  web("board", "team", "-m", "MARK", "--kind", "MARK");
  web("hold", "MARK.ts", "--why", "MARK");
  writeFileSync(join(root, "bus.json"), readFileSync(join(root, "bus.json"), "utf8").replace("my-thing", "MARK"));
  writeFileSync(path("participants", "api", "inbox", "x\u009b2J.json"), "{");
  const forged = "\u001b[2J\u009b\u202e\r\nFORGED";
  for (const [file, content] of Object.entries(snapshot(root))) {
    const text = file.endsWith(".md") ? "\u001b[2J\u009b\u202e" : JSON.stringify(forged).slice(1, -1);
    if (content) writeFileSync(join(root, file), readFileSync(join(root, file), "utf8").replaceAll("MARK", text));
  }
  const views = [
    ["whoami"],
    ["list"],
    ["state", "web"],
    ["log"],
    ["pending"],
    ["show", ask.id],
    ["search", "FORGED"],
    ["board", "team"],
    ["group", "ls"],
    ["group", "show", "team"],
    ["holds"],
    ["doctor"],
    ["recv"],
    ["send", "nobody", "-s", "x"],
  ];
  for (const view of views) {
    const { stdout, stderr } = api.run(...view);
    expect(stdout + stderr).toContain("\\x1b[2J");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(stdout + stderr).not.toMatch(/^\s*FORGED/m);
  }
});
