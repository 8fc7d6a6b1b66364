import { expect, test } from "bun:test";
import * as act from "./support/actions.ts";
import { bundleProduct } from "./support/bundle.ts";
import { prepare } from "./support/explore.ts";

const product = await bundleProduct();

/** One of each kind of message, sent and read. */
const round = (name) => [
  act.send("web", "api", `note ${name}`),
  act.send("web", "#team", `broadcast ${name}`),
  act.ask("web", "api", `question ${name}`),
  act.recv("api"),
  act.answer("api", "web", `question ${name}`, `answer ${name}`),
  act.takeAnswer("web", `question ${name}`),
  act.recv("web"),
];

/** For each command of one more round: its system calls, plus the names that they listed. */
function costsAfter(rounds) {
  const team = [
    act.init,
    act.join("web"),
    act.join("api"),
    act.createGroup("team"),
    act.addMember("web"),
    act.addMember("api"),
  ];
  const machine = prepare(product, {
    setup: [...team, ...Array.from({ length: rounds }, (_, index) => round(index)).flat()],
  });
  return round("last").map((action) => {
    const { steps, results, status } = machine.spawn(action).run();
    const listed = results.flatMap(({ value }) => (Array.isArray(value) ? value : []));
    return [action.name, status, steps.length + listed.length];
  });
}

test("sending, receiving and waiting take the same system calls at any length of history", () => {
  const costs = costsAfter(2);
  expect(costs.map(([, status]) => status)).not.toContain("failed");
  expect(costsAfter(50)).toEqual(costs);
});
