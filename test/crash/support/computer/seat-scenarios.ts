// Seats. Two live sessions never share a name, and a name does not stay with a session that is gone.
import assert from "node:assert/strict";
import { command, PROJECT, start } from "./user.ts";

const FOLDER = "web";

/** A host's process, with the id of its session on its command line. */
const openHost = (computer, session) => computer.add({ argv: ["/bin/claude", session] });
const hosts = (computer) => [...computer.processes.values()].filter(({ argv }) => argv[0] === "/bin/claude");
const hostOf = (computer, session) => hosts(computer).find(({ argv }) => argv[1] === session);

function hook(host, event, more = {}) {
  const input = { hook_event_name: event, session_id: host.argv[1], cwd: `${PROJECT}/${FOLDER}`, ...more };
  return [host.computer, FOLDER, ["hook", "claude"], { parent: host, input: JSON.stringify(input) }];
}

const shell = (host, ...args) => [
  host.computer,
  FOLDER,
  args,
  { parent: host, env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: host.argv[1] } },
];

const nameOf = async (host) => (await command(...shell(host, "state"))).name;

async function setup(computer, ...sessions) {
  await command(computer, "", ["init"]);
  await command(computer, "api", ["join", "api"]);
  if (sessions.length > 0) await command(computer, FOLDER, ["join", FOLDER]);
  for (const session of sessions) await command(...hook(openHost(computer, session), "SessionStart"));
  if (sessions.length === 0) return;
  await command(...shell(hostOf(computer, sessions[0]), "hold", "a.ts"));
  await command(computer, "api", ["send", FOLDER, "-s", "for web"]);
}

/** `keeps` gives the session that must still be web, if it lives. */
const check = (keeps) =>
  async function check(computer, _, trouble) {
    // Whatever became of a hook, the host goes on, and calls the next.
    for (const host of hosts(computer)) await command(...hook(host, "UserPromptSubmit", { prompt: "Go on" }));
    const names = [];
    for (const host of hosts(computer)) names.push(await nameOf(host));
    assert.equal(new Set(names).size, names.length, `two live sessions share a name: ${names}`);
    const keeper = hostOf(computer, keeps?.(trouble));
    if (keeper) assert.equal(await nameOf(keeper), FOLDER, "a live session lost its name");

    for (const host of hosts(computer)) computer.kill(host);
    computer.now += 30_000;
    const { participants, holds } = await command(computer, "", ["list"]);
    assert(!participants.some(({ online }) => online), "a session that is gone shows as online");
    assert(holds.length === 0, "a session that is gone keeps its holds");
    const next = openHost(computer, "next");
    await command(...hook(next, "SessionStart"));
    assert(!/-\d$/.test(await nameOf(next)), "the folder's name is stranded");
  };

const startAnother = (computer) => start(...hook(openHost(computer, "rival"), "SessionStart"));

export const SEAT_SCENARIOS = {
  "a session starts": {
    setup: (computer) => setup(computer),
    start: (computer) => start(...hook(openHost(computer, "first"), "SessionStart")),
    rival: startAnother,
    check: check(),
  },
  "a second session starts in one folder": {
    setup: (computer) => setup(computer, "first"),
    start: (computer) => start(...hook(openHost(computer, "second"), "SessionStart")),
    rival: startAnother,
    check: check(() => "first"),
  },
  "a session takes the name of one that crashed": {
    async setup(computer) {
      await setup(computer, "first");
      hostOf(computer, "first").end(1);
    },
    start: (computer) => start(...hook(openHost(computer, "second"), "SessionStart")),
    rival: startAnother,
    check: check(),
  },
  "a session ends": {
    setup: (computer) => setup(computer, "first", "second"),
    start(computer) {
      const host = hostOf(computer, "first");
      start(...hook(host, "SessionEnd", { reason: "other" })).events.on("ended", () => host.end(0));
    },
    rival: startAnother,
    check: check(),
  },
  "a conversation is cleared": {
    setup: (computer) => setup(computer, "first", "second"),
    start(computer) {
      const host = Object.assign(hostOf(computer, "first"), { argv: ["/bin/claude", "cleared"] });
      start(...hook(host, "SessionStart", { source: "clear" }));
    },
    rival: (computer) => start(computer, "", ["gc", "--older-than", "0s"]),
    // Only this hook tells that the new conversation follows the old one.
    check: check(({ killed, hasFailedCalls }) => killed.length === 0 && !hasFailedCalls && "cleared"),
  },
  "a session takes another name": {
    setup: (computer) => setup(computer, "first", "second"),
    start: (computer) => start(...shell(hostOf(computer, "second"), "join", "docs")),
    rival: (computer) => start(...shell(hostOf(computer, "first"), "join", "docs")),
    check: check(),
  },
};
