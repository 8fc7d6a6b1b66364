// Faults to plant in the source, one for each check. `found` names the scenario and the trouble that must show it.

const KILL = "a kill";

export const FAULTS = {
  "a work that does not record the run it starts": {
    file: "work/turns.ts",
    replace: "job.save({ turn: { run: planned.id",
    with: "job.note({ turn: { run: planned.id",
    found: ["work beside gc", KILL],
    complaint: /was run twice/,
  },
  "a gc that takes the run of an unfinished task": {
    file: "runs/cleaners.ts",
    replace: "task && exists(task.job)",
    with: "task && false",
    found: ["work beside gc", "a rival"],
    complaint: /was run twice/,
  },
  "a waker with no standby": {
    file: "wake/waker.ts",
    replace: /^ {6}standby\.ensure\(\);/m,
    with: "",
    found: ["an ask that wakes", KILL],
    complaint: /neither a result nor a notice/,
  },
  "a new waker that forgets the open wake": {
    file: "wake/waker.ts",
    replace: "await finishOpenWake(sleeper);",
    with: "sleeper.save({ open: undefined });",
    found: ["an ask that wakes", KILL],
    complaint: /in two runs at once/,
  },
  "a reply with a new id at each try": {
    file: "runs/replies.ts",
    replace: ", id: reply.id }",
    with: " }",
    found: ["a note that wakes", KILL],
    complaint: /the result came twice/,
  },
  "a report with a new id at each try": {
    file: "runs/replies.ts",
    replace: ", id: reply.id }",
    with: " }",
    found: ["a run$", KILL],
    complaint: /reported twice/,
  },
  "a gc that takes a run whose reply is not sent": {
    file: "runs/cleaners.ts",
    replace: "if (reason || sweep.dryRun)",
    with: "if (sweep.dryRun)",
    found: ["an ask that wakes", "a rival"],
    complaint: /the result of job-one was lost/,
  },
  "an answer that is not flushed": {
    file: "supervisor/answer-file.ts",
    replace: "flush(this.store, this.folder)",
    with: "undefined",
    found: ["an ask that wakes", "a power cut"],
    complaint: /answer of a completed run was lost/,
  },
  "a supervisor whose guard does nothing": {
    file: "faces/background.ts",
    replace: /await waitForRuns\(.*/,
    with: "",
    found: ["a run$", KILL],
    complaint: /got no report/,
  },
  "a run that never leaves the bus": {
    file: "runs/participant.ts",
    replace: /\bleave\(bus, id\)/g,
    with: "undefined",
    found: ["a run$", KILL],
    complaint: /still listed/,
  },
  "a dead supervisor that counts as alive": {
    file: "runs/lifecycle.ts",
    replace: /^function isSupervised.*/m,
    with: "$& return slot !== undefined;",
    found: ["a run$", KILL],
    complaint: /got no report/,
  },
  "a name that is given without a look at its seat": {
    file: "seats/assign.ts",
    replace: "rival(name) || ",
    with: "",
    found: ["a second session", KILL],
    complaint: /share a name/,
  },
  "a dead session that keeps its name": {
    file: "seats/assign.ts",
    replace: "? undefined : liveSeat(bus, name);\n    };",
    with: "? undefined : readSeat(bus, name);\n    };",
    found: ["a session starts", KILL],
    complaint: /stranded/,
  },
  "a torn seat that is never ended": {
    file: "sessions/ending.ts",
    replace: "!seat && hasTornSeat(bus, name)",
    with: "false",
    found: ["a session ends", "a power cut"],
    complaint: /keeps its holds/,
  },
};
