// The harness is worth something only if it can fail. Each of these plants one fault in the source, and it must be found.
import { expect, test } from "bun:test";
import { bundleProduct } from "./support/bundle.ts";
import { DISTURBANCES, prepare, runTrials } from "./support/explore.ts";
import { SCENARIOS } from "./support/scenarios.ts";

const FAULTS = {
  "a claim by plain rename": {
    file: "mail/claims.ts",
    replace: "this.claimed.push(",
    with: 'rename(participantPath(bus, name, "inbox", file), participantPath(bus, name, "archive", file)); this.claimed.push(',
    found: ["two readers", "a kill at each step", /was lost/],
  },
  "a lock broken by unlink": {
    file: "disk/lock.ts",
    replace: "takeOver(owner, path, token);",
    with: '(removeFile(path), link(disk, owner.card(), path) && "inherited");',
    found: ["changing a state after its last writer died", "random schedules", /succeeded, and was lost/],
  },
  "a takeover that does not fence the old owner": {
    file: "disk/lock.ts",
    replace: "!fence(owner.disk, deadToken)",
    with: "false",
    found: ["two board entries", "a pause past the lease at each step", /succeeded, and was lost/],
  },
  "a group deleted by an owner that was fenced": {
    file: "groups/changes.ts",
    replace: "rename(from, grave)",
    with: "rename(groupPath(bus, group.name), grave)",
    found: ["deleting a group", "a pause past the lease at each step", /second for api was lost/],
  },
  "a message that is not flushed": {
    file: "disk/publish.ts",
    replace: "flushFile(disk, fd);\n",
    with: ";",
    found: ["sending to a reader", "a power cut at each step", /third for api was lost/],
  },
  "an inbox that is not flushed": {
    file: "disk/publish.ts",
    replace: "flush(disk, ...folders);",
    with: ";",
    found: ["sending to a reader", "a power cut at each step", /third for api was lost/],
  },
  "a redelivery with no mark": {
    file: "mail/reading.ts",
    replace: "message.redelivered = true",
    with: ";",
    found: ["two readers", "a kill at each step", /without the mark/],
  },
  "a reader that passes a dead sandbox's claim": {
    file: "mail/reading.ts",
    replace: "this.waitingSenders.add(message.from);",
    with: ";",
    found: ["a reader after one died in a sandbox", "a rival at each step", /out of order/],
  },
  "a gc that forgets which broadcasts can come again": {
    file: "mail/cleaners.ts",
    replace: "isNumbered(message) ||",
    with: "",
    found: ["gc beside a member who lags", "a rival at each step", /read mail came again/],
  },
  "a failed flush reported as a failed send": {
    file: "disk/publish.ts",
    replace: "if (!systemCode(error)) throw error;",
    with: "throw error;",
    found: ["sending to a reader", "a failing disk at each step", /arrived, though its sender was told/],
  },
};

test.each(Object.keys(FAULTS))("the harness catches %s", async (name) => {
  const [scenarioName, disturbance, complaint] = FAULTS[name].found;
  const scenario = SCENARIOS[scenarioName];
  const prepared = prepare(await bundleProduct(FAULTS[name]), scenario);
  expect(() => runTrials(prepared, DISTURBANCES[disturbance](prepared, scenario, 3_000))).toThrow(complaint);
});
