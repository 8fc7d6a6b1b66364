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

/** The system calls of one command, on a bus that `setup` has made. A listing is one call. */
function callsOf(setup, look) {
  const machine = prepare(product, { setup: [act.init, act.join("web"), act.join("api"), ...setup] });
  const { steps, status, error } = machine.spawn(act.action("look", look)).run();
  expect([status, error]).toEqual(["done", undefined]);
  return steps.length;
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();

test("a summary of unread mail takes the same system calls at any length of backlog", () => {
  const callsBehind = (count) =>
    callsOf(
      [
        ...[act.createGroup("team"), act.addMember("web"), act.addMember("api")],
        ...times(count, (index) => [
          act.send("web", "#team", `broadcast ${index}`),
          act.send("api", "#team", `own ${index}`),
          act.send("web", "api", `note ${index}`),
        ]),
      ],
      (product, bus) => expect(product.summariseUnread(bus, { name: "api", marking: "archive" }).count).toBe(2 * count),
    );
  expect(callsBehind(150)).toBe(callsBehind(2));
});

test("a session's start takes the same system calls in a large team as in a far larger one", () => {
  const callsAmong = (count) =>
    callsOf(
      times(count, (index) => [act.join(`agent-${index}`), act.createGroup(`group-${index}`)]),
      (product, bus) => {
        const seat = product.takeSeat(bus, { host: "claude", folder: bus.root, session: "one" });
        expect(product.greeting(bus, seat)).toContain("You are project");
      },
    );
  expect(callsAmong(120)).toBe(callsAmong(30));
});
