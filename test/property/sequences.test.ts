// Random sequences of commands, run on the real code and on a model that is too simple to be wrong.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { action, gc, init, join, repair } from "../crash/support/actions.ts";
import { bundleProduct } from "../crash/support/bundle.ts";
import { prepare } from "../crash/support/explore.ts";
import { ROOT } from "../crash/support/machine.ts";

const NAMES = ["web", "api", "ops"];
const HOUR = 3_600_000;
const start = prepare(await bundleProduct(), { setup: [init, ...NAMES.map(join)] });

class Model {
  unread = { web: [], api: [], ops: [] };
  gone = new Set();
  groups = new Map([["team", new Set(NAMES)]]);
  asks = [];
  hours = 0;

  isOpen = (ask) => !ask.answered && ask.expires > this.hours;
  hasExpired = (subject) => this.asks.some((ask) => ask.subject === subject && ask.expires <= this.hours);
}

/** Each command does the real thing, then gives what the model says should have come of it. */
const COMMANDS = {
  send: ({ a, b, subject }) => ({
    real: (product, bus) => void product.announce(bus, a, b, { subject }),
    model: ({ gone, unread }) => (gone.has(b) ? "participant_left" : void unread[b].push(subject)),
  }),
  broadcast: ({ a, group, subject }) => ({
    real: (product, bus) => void product.announce(bus, a, `#${group}`, { subject }),
    model({ groups, unread }) {
      if (!groups.get(group)?.has(a)) return groups.has(group) ? "not_a_member" : "unknown_group";
      for (const member of groups.get(group)) if (member !== a) unread[member].push(subject);
    },
  }),
  ask: ({ a, b, subject, number }) => ({
    real: (product, bus) => void product.ask(bus, a, b, { subject }, (number + 0.5) * HOUR),
    model({ gone, unread, asks, hours }) {
      if (gone.has(b)) return "participant_left";
      asks.push({ from: a, to: b, subject, expires: hours + number + 0.5 });
      unread[b].push(subject);
    },
  }),
  answer: ({ a, subject }) => ({
    real(product, bus) {
      const [ask] = product.pendingAsks(bus, a).to_me;
      return ask && product.answer(bus, a, ask.id, { subject }) && ask.subject;
    },
    model({ asks, unread, isOpen }) {
      const ask = asks.find((ask) => ask.to === a && isOpen(ask));
      if (!ask) return;
      ask.answered = true;
      unread[a] = unread[a].filter((each) => each !== ask.subject);
      unread[ask.from].push(subject);
      return ask.subject;
    },
  }),
  recv: ({ a, number }) => ({
    real(product, bus) {
      const reading = product.openReading(bus, a, { limit: number + 1 });
      const subjects = [...reading.messages()].map(({ subject }) => subject);
      reading.close("all");
      return subjects;
    },
    model({ unread, hasExpired }) {
      unread[a] = unread[a].filter((subject) => !hasExpired(subject));
      return unread[a].splice(0, number + 1);
    },
  }),
  create: ({ group }) => ({
    real: (product, bus) => void product.createGroup(bus, group),
    model: ({ groups }) => void groups.set(group, groups.get(group) ?? new Set()),
  }),
  add: ({ a, group }) => ({
    real: (product, bus) => void product.addMembers(bus, group, [a]),
    model({ groups, gone }) {
      if (gone.has(a)) return "participant_left";
      return groups.has(group) ? void groups.get(group).add(a) : "unknown_group";
    },
  }),
  remove: ({ a, group }) => ({
    real: (product, bus) => void product.removeMembers(bus, group, [a]),
    model({ groups }) {
      if (!groups.has(group)) return "unknown_group";
      if (!groups.get(group).delete(a)) return "not_a_member";
    },
  }),
  rename: ({ group, other = group === "team" ? "crew" : "team" }) => ({
    real: (product, bus) => void product.renameGroup(bus, group, other),
    model({ groups }) {
      if (!groups.has(group)) return "unknown_group";
      if (groups.has(other)) return "name_taken";
      groups.set(other, groups.get(group)).delete(group);
    },
  }),
  delete: ({ group }) => ({
    real: (product, bus) => void product.deleteGroup(bus, group),
    model: ({ groups }) => (groups.delete(group) ? undefined : "unknown_group"),
  }),
  leave: ({ a }) => ({ real: (product, bus) => void product.leave(bus, a), model: ({ gone }) => void gone.add(a) }),
  join: ({ a }) => ({ real: (product, bus) => void product.join(bus, a), model: ({ gone }) => void gone.delete(a) }),
  wait: (_, machine) => ({
    real: () => undefined,
    model(model) {
      model.hours++;
      machine.now += HOUR;
    },
  }),
  // These must make no difference that a user could see.
  gc: () => ({ real: (product) => void gc.run(product), model() {} }),
  doctor: () => ({ real: (product) => void repair.run(product), model() {} }),
  loseCursors: ({ a }, machine) => ({
    real: () => void machine.disk.locate(`${ROOT}/.agent-bus/participants/${a}`).node.names.delete("cursors.json"),
    model() {},
  }),
};

const COMMON = ["send", "broadcast", "broadcast", "recv", "recv", "ask", "answer", "add", "join", "gc"];
const step = fc.record({
  command: fc.constantFrom(...COMMON, ...Object.keys(COMMANDS)),
  a: fc.constantFrom(...NAMES),
  b: fc.constantFrom(...NAMES),
  group: fc.constantFrom("team", "team", "crew"),
  number: fc.nat(3),
});

function outcomeOf(machine, real) {
  const { result, error } = machine.spawn(action("step", real)).run();
  return error ? (error.code ?? error) : result;
}

function expectSameMail(machine, model) {
  const subjects = (messages) => [...messages].map(({ subject }) => subject);
  const look = (product, bus) =>
    NAMES.map((name) => {
      const { to_me, from_me } = product.pendingAsks(bus, name);
      return [subjects(product.peek(bus, name, product.listUnread(bus, name))), subjects(to_me), subjects(from_me)];
    });
  const open = model.asks.filter(model.isOpen);
  expect(outcomeOf(machine, look)).toEqual(
    NAMES.map((name) => [
      model.unread[name].filter((subject) => !model.hasExpired(subject)),
      subjects(open.filter(({ to }) => to === name)),
      subjects(open.filter(({ from }) => from === name)),
    ]),
  );
}

test("any sequence of commands gives what the model gives", () => {
  start.perform(
    action("team", (product, bus) => product.addMembers(bus, product.createGroup(bus, "team").name, NAMES)),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const [machine, state] = [start.copy(), new Model()];
      for (const [index, step] of steps.entries()) {
        const { real, model } = COMMANDS[step.command]({ ...step, subject: `#${index}` }, machine);
        expect(outcomeOf(machine, real)).toEqual(model(state));
      }
      expectSameMail(machine, state);
    }),
    { seed: 1, numRuns: Number(process.env.AGENT_BUS_TEST_SCHEDULES ?? 100) },
  );
});
