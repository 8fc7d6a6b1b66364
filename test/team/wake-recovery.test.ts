// Nothing here runs agent-bus while it waits, since any command would start a wake that had stalled.

import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openBus } from "../../src/config/which-bus.ts";
import { markMailRead } from "../../src/wake/mail.ts";
import { newBus, until } from "../support/bus.ts";
import { gate, team } from "./support.ts";

const pidIn = (lock) => existsSync(lock) && JSON.parse(readFileSync(lock, "utf8")).pid;
const inbox = (path, name) =>
  readdirSync(path("participants", name, "inbox")).map((file) =>
    JSON.parse(readFileSync(path("participants", name, "inbox", file), "utf8")),
  );

/** Puts a file in the place of an inbox, so that nothing can be stored there, and gives the function that mends it. */
function blockInbox(path, name) {
  const folder = path("participants", name, "inbox");
  renameSync(folder, `${folder}-aside`);
  writeFileSync(folder, "");
  return () => {
    rmSync(folder);
    renameSync(`${folder}-aside`, folder);
  };
}
const failureLog = (home) => join(home, "failures", "newer.jsonl");

const LEAD = `grep -q '"subject":"start"' "$OUT"/prompt-*-$$ && "$@" send api -s "do it"; echo NO_REPLY`;

test("a woken run's reply wakes its sleeping recipient", async () => {
  const { top, prompts, asleep } = team({ lead: LEAD, helper: "echo RESULT" });
  top("wake", "web", "--agent", "lead");
  top("wake", "api", "--agent", "helper");
  top("join", "boss");
  top("send", "web", "-s", "start");
  await until(() => prompts().some((prompt) => prompt.includes("RESULT")));
  await asleep("web", "api");
});

test("a waker that is killed again and again is replaced each time, and its mail runs once", async () => {
  const { web, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo late` });
  web("wake", "api", "--agent", "bot");
  web("ask", "api", "-s", "Ready?");
  const lock = path("participants/api/waker");
  for (let kills = 0, last = 0; kills < 4; kills++) {
    last = await until(() => pidIn(lock) !== last && pidIn(lock));
    process.kill(last, "SIGKILL");
    if (kills === 0) await until(() => prompts().length === 1);
  }
  open("go");
  await asleep("api");
  expect(inbox(path, "web")).toMatchObject([{ kind: "answer", body: "late" }]);
  expect(prompts()).toHaveLength(1);
  expect(web.text("doctor", "--log")).toContain("The waker died");
});

test("removing the waker's lock from the bus lets no second waker in", async () => {
  const { web, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo done` });
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "one");
  await until(() => prompts().length === 1);
  rmSync(path("participants/api/waker"));
  web("send", "api", "-s", "two");
  expect(existsSync(path("participants/api/waker"))).toBe(false);
  open("go");
  await asleep("api");
  expect(inbox(path, "web")).toHaveLength(2);
  expect(web("wake").bindings).toMatchObject([{ runs: 2 }]);
});

test("a reply that cannot be stored is kept, outlasts gc, and is sent once it can be", async () => {
  const { top, web, home, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo kept` });
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "hello");
  await until(() => prompts().length === 1);
  const mend = blockInbox(path, "web");
  open("go");
  await until(() => existsSync(failureLog(home)));
  top.raw("gc", "--older-than", "0s");
  mend();
  await asleep("api");
  expect(inbox(path, "web")).toMatchObject([{ body: "kept" }]);
  expect(prompts()).toHaveLength(1);
});

test("so is the report of a delegated run", async () => {
  const { top, web, home, path, prompts, open } = team({ bot: `${gate("go")}; echo kept` });
  web("agents", "run", "bot", "x");
  await until(() => prompts().length === 1);
  const mend = blockInbox(path, "web");
  open("go");
  await until(() => existsSync(failureLog(home)) && top("agents", "status").sessions[0].status === "completed");
  top.raw("gc", "--older-than", "0s");
  mend();
  await until(() => inbox(path, "web").length > 0);
  expect(inbox(path, "web")).toMatchObject([{ body: "kept", meta: { status: "completed" } }]);
});

test("a waker that is stuck tells whoever waits why, and goes on once the cause is gone", async () => {
  const { web, config, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo up` });
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "first");
  await until(() => prompts().length === 1);
  const { id } = web("ask", "api", "-s", "second");
  const sound = readFileSync(config);
  writeFileSync(config, "{ broken");
  open("go");
  expect((await until(() => inbox(path, "web").find(({ meta }) => meta?.notice))).body).toContain("not valid JSON");
  writeFileSync(config, sound);
  await asleep("api");
  expect(web("wait", id).answer.body).toBe("up");
});

test("a wake that is under way still replies after wake --off", async () => {
  const { web, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo last` });
  web("wake", "api", "--agent", "bot");
  web("ask", "api", "-s", "Ready?");
  await until(() => prompts().length === 1);
  web("wake", "api", "--off");
  process.kill(pidIn(path("participants/api/waker")), "SIGKILL");
  open("go");
  await asleep("api");
  expect(inbox(path, "web")).toMatchObject([{ kind: "answer", body: "last" }]);
});

test("the answer to an ask that expired during the run arrives as a note", async () => {
  const { web, path, prompts, open, asleep } = team({ bot: `${gate("go")}; echo slow` });
  web("wake", "api", "--agent", "bot");
  const { id, expires_at } = web("ask", "api", "-s", "Quick?", "--ttl", "8s");
  await until(() => prompts().length === 1 && Date.now() > Date.parse(expires_at));
  open("go");
  await asleep("api");
  expect(inbox(path, "web")).toMatchObject([{ kind: "announce", in_reply_to: id, body: "slow" }]);
});

test("whom a run has replied to does not depend on the log", async () => {
  const { web, path, asleep } = team({
    bot: '"$@" send web -s "my own"; rm -r "$AGENT_BUS_ROOT"/.agent-bus/log*; echo Done',
  });
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "hello");
  await asleep("api");
  expect(inbox(path, "web")).toMatchObject([{ subject: "my own" }]);
});

test.each([
  [
    "is started again when it was killed",
    `[ -e "$OUT/once" ] || { touch "$OUT/once"; kill -9 $$; }; echo RESULT`,
    "RESULT",
  ],
  ["wakes that sender when it fails", 'echo "no credit" >&2; exit 3', "no credit"],
])("a run for a sleeping sender %s", async (_, helper, heard) => {
  const { top, prompts, asleep } = team({ lead: LEAD, helper });
  top("wake", "web", "--agent", "lead");
  top("wake", "api", "--agent", "helper");
  top("join", "boss");
  top("send", "web", "-s", "start");
  await until(() => prompts().some((prompt) => prompt.startsWith("You are web") && prompt.includes(heard)));
  await asleep("web", "api");
});

test.if(process.platform === "linux")(
  "a lead that goes to sleep hears of a run that lost its supervisor and guard",
  async () => {
    const lead = `grep -q '"subject":"start"' "$OUT"/prompt-*-$$ && "$@" --json agents run slow x > "$OUT/started"; ${gate("go")}; echo NO_REPLY`;
    const { top, api, home, prompts, shown, open, asleep } = team({ lead, slow: gate("never") });
    top("wake", "web", "--agent", "lead", "--permission", "edit");
    // As on macOS, the dead supervisor's pid is then still in use, and its lease is fresh.
    api.with({ SIMULATED_FAULTS: "reused-pids" })("send", "web", "-s", "start");
    const slot = join(home, "runs/active", JSON.parse(await shown("started")).sessionId);
    await until(() => prompts().length === 2);
    const { pid } = JSON.parse(readFileSync(slot, "utf8")).supervisor;
    process.kill(pid, "SIGSTOP");
    for (const child of readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" "))
      process.kill(Number(child), "SIGKILL");
    process.kill(pid, "SIGKILL");
    open("go");
    await until(() => prompts().some((prompt) => prompt.includes("slow run failed")));
    await asleep("web");
  },
);

test("cancelling a wake tells its sender who did, and no later wake gets that mail", async () => {
  const { top, web, api, prompts, open, shown, asleep } = team({
    bot: `${gate("go")}; "$@" --json recv > "$OUT/recv"; echo NO_REPLY`,
  });
  top("join", "boss");
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "delete everything");
  await until(() => prompts().length === 1);
  top("agents", "cancel", await until(() => web("wake").bindings[0].sessionId));
  await asleep("api");
  const [notice] = web.mail();
  expect(notice.meta).toMatchObject({ notice: "failed", cancelled_by: expect.any(String) });
  expect(notice.body).toContain(`${notice.meta.cancelled_by} cancelled its run`);
  open("go");
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "hello");
  await asleep("api");
  expect(prompts().filter((prompt) => prompt.includes("delete everything"))).toHaveLength(1);
  expect(JSON.parse(await shown("recv")).messages).toEqual([]);
  expect(api("recv").messages).toMatchObject([{ subject: "delete everything" }]);
});

test("a wake ends the holds that its run took, and no earlier one", async () => {
  const { web, api, asleep } = team({ bot: '"$@" hold during.txt; echo NO_REPLY' });
  api("hold", "before.txt");
  web("wake", "api", "--agent", "bot");
  web("send", "api", "-s", "hello");
  await asleep("api");
  expect(web("holds").holds.map(({ path }) => path)).toEqual([expect.stringContaining("before.txt")]);
});

test("a waker takes over mail whose dead claimant's lease has a moment left", () => {
  const { root, web, api, path } = newBus("web", "api");
  const { id } = web("send", "api", "-s", "Answered already");
  const [bus, token] = [openBus(root), "0123456789abcdef"];
  const card = JSON.stringify({
    token,
    space: "elsewhere",
    pid: 1,
    start: "",
    at: Date.now() - 9_000,
    dir: bus.disk.dir,
  });
  for (const file of [path("tmp", token, "owner"), path("participants/api/claims", id)]) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, card);
  }
  markMailRead({ bus, name: "api" }, [id]);
  expect(readdirSync(path("participants/api/archive"))).toEqual([`${id}.json`]);
  expect(api.subjects()).toEqual([]);
});
