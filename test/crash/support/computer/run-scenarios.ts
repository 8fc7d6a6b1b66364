// Runs and wakes. Guarantee 10: no answer or reply is lost. Guarantee 11: mail is in at most one run at a time,
// and its sender gets the result or a notice.
import assert from "node:assert/strict";
import { command, joinAll, outputOf, resultOf, start, WORK_MS } from "./user.ts";

const RUNS = "/home/agent-bus/runs";
const GC = ["gc", "--older-than", "0s"];
const startGc = (computer) => start(computer, "", GC);

function later(computer, ms, action) {
  const terminal = computer.add({ argv: ["/bin/sh"] });
  terminal.after(ms, action);
}

/** How many runs have a record that says that their last turn completed. Read from the disk, which changes nothing. */
function completedRuns({ disk }) {
  const records = (disk.stat(RUNS) ? disk.list(RUNS) : []).map(
    (id) => disk.locate(`${RUNS}/${id}/run.json`).node?.data,
  );
  return records.filter((data) => /"status":"completed"/.test(data)).length;
}

const isCalm = ({ lostPower, hasFailedCalls, killed }) => !lostPower && !hasFailedCalls && killed.length === 0;

/** A waker or supervisor starts the process that watches over it, so nothing does in its first moment. */
function isWatchedOver(process, commands) {
  return !commands.includes(process) && (process.hasStartedAnother || !commands.includes(process.parent));
}

/**
 * Gives web's mail. When a process in the background was killed, the others must finish by themselves. After any other trouble
 * a command that waits may be needed, and gc gets its chance first.
 */
async function mailAfter(computer, { lostPower, hasFailedCalls, killed }, commands) {
  const read = async (...flags) => (await command(computer, "web", ["recv", ...flags])).messages;
  if (!lostPower && !hasFailedCalls && killed.every((process) => isWatchedOver(process, commands))) {
    // So that this look cannot itself start what was left undone.
    const onlyReads = { env: { CODEX_SANDBOX: "1", CODEX_SANDBOX_NETWORK_DISABLED: "1" } };
    return (await command(computer, "web", ["recv"], onlyReads)).messages;
  }
  computer.now += 30_000;
  await command(computer, "", GC);
  return [...(await read()), ...(await read("--wait", "2s")), ...(await read())];
}

/** `mayBeListed`: the power went before the run had a record, and its name may have reached the disk without one. */
async function checkNothingIsLeft(computer, mayBeListed = false) {
  assert(!computer.work.some(({ overlaps }) => overlaps), "the same job was in two runs at once");
  const { sessions } = await command(computer, "web", ["agents", "status"]);
  assert(
    sessions.every(({ terminal }) => terminal),
    "a run still shows as running",
  );
  const { participants } = await command(computer, "", ["list"]);
  assert(mayBeListed || !participants.some(({ name }) => name.startsWith("run-")), "an ended run is still listed");
}

/** web sends a job to api, who sleeps. */
function wake(verb, more = () => {}) {
  return {
    async setup(computer) {
      await joinAll(computer);
      await command(computer, "", ["wake", "api", "--agent", "bot"]);
    },
    start(computer) {
      const commands = [start(computer, "web", [verb, "api", "-s", "job-one"])];
      more(computer, commands);
      return commands;
    },
    rival: startGc,
    async check(computer, commands, trouble) {
      const wasCompleted = completedRuns(computer) > 0 && computer.work[0].jobs.includes("job-one");
      const mail = await mailAfter(computer, trouble, commands);
      const results = (job) => mail.filter(({ body }) => body.includes(resultOf(job)));
      const sent = commands.filter(({ code }) => code === 0).map(outputOf);
      for (const { id, subject, kind } of sent) {
        const isTold = mail.some(({ in_reply_to, meta }) => meta?.notice && (kind !== "ask" || in_reply_to === id));
        assert(results(subject).length > 0 || isTold, `the sender of ${subject} got neither a result nor a notice`);
        if (isCalm(trouble)) assert(results(subject).length > 0, `the result of ${subject} was lost`);
      }
      if (wasCompleted) assert(results("job-one").length > 0, "the answer of a completed run was lost");
      if (!trouble.lostPower && commands.length === 1) assert(results("job-one").length <= 1, "the result came twice");
      await command(computer, "web", ["ask", "api", "-s", "job-last"]);
      const { messages } = await command(computer, "web", ["recv"]);
      assert(
        messages.some(({ body }) => body.includes(resultOf("job-last"))),
        "later mail woke nobody",
      );
      await checkNothingIsLeft(computer);
    },
  };
}

/** web starts a run. */
function delegate(more = () => {}) {
  return {
    setup: joinAll,
    start(computer) {
      const commands = [start(computer, "web", ["agents", "run", "bot", "job-one"])];
      more(computer, commands);
      return commands;
    },
    rival: startGc,
    async check(computer, commands, trouble) {
      const [wasCompleted, wasStarted] = [completedRuns(computer) > 0, computer.work.length > 0];
      const reports = (await mailAfter(computer, trouble, commands)).filter(({ meta }) => meta?.run);
      const hasResult = reports.some(({ body }) => body.includes(resultOf("job-one")));
      if (wasStarted || (commands[0].code === 0 && !trouble.lostPower))
        assert(reports.length > 0, "the run's parent got no report");
      if (wasCompleted) assert(hasResult, "the answer of a completed run was lost");
      if (isCalm(trouble) && commands.length === 1) assert(hasResult, "the result was lost");
      if (!trouble.lostPower) assert(reports.length <= 1, "the run was reported twice");
      await command(computer, "web", ["agents", "run", "bot", "job-last"]);
      await checkNothingIsLeft(computer, trouble.lostPower && !wasStarted);
    },
  };
}

export const RUN_SCENARIOS = {
  "a run": delegate(),
  "a run that is cancelled": delegate((computer, commands) =>
    later(computer, WORK_MS / 5, () => {
      const id = commands[0].code === 0 && outputOf(commands[0]).sessionId;
      if (id) commands.push(start(computer, "web", ["agents", "cancel", id]));
    }),
  ),
  "an ask that wakes": wake("ask"),
  "a note that wakes": wake("send"),
  "a second ask during a wake": wake("ask", (computer, commands) =>
    later(computer, WORK_MS / 2, () => commands.push(start(computer, "web", ["ask", "api", "-s", "job-two"]))),
  ),
};
