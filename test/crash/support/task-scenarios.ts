// Commands that race on the task list, and what must hold afterwards, whatever became of them.
import assert from "node:assert/strict";
import { action, init, join, recv } from "./actions.ts";

const NAMES = ["lead", "ann", "bob"];
/** Too long to be kept in the list. */
const long = (word) => `${word} `.repeat(100);
const on = (bus) => ({ bus, liveName: ({ name }) => name });
const script = (name) => ({ name, tenure: { by: "script" } });
const did = (tasks, id, event, by) =>
  tasks.some((task) => task.id === id && task.history.some((entry) => entry.event === event && entry.by === by));

/** `shows` says, of all the tasks, whether the command has had its effect. `tells` is the mail that this calls for. */
const add = (drafts, tells = []) =>
  action(
    `add ${drafts[0].id}`,
    (product, bus) => {
      const full = drafts.map((draft) => ({ title: draft.id, body: long(draft.id), ...draft }));
      product.addTasks(on(bus), { name: "lead", kind: "agent", workspace: "." }, full);
    },
    {
      refusals: ["duplicate_task", "unknown_task", "task_ended"],
      tells,
      shows(tasks) {
        const found = tasks.filter(({ title }) => drafts.some((draft) => (draft.title ?? draft.id) === title));
        assert(found.length === 0 || found.length === drafts.length, `${found.length} of ${drafts.length} were added`);
        return found.length > 0;
      },
    },
  );

const take = (name, id, ttlMs) =>
  action(`take ${name}`, (product, bus) => product.takeTask(on(bus), script(name), { id, ttlMs }), {
    refusals: ["task_taken", "task_waiting", "task_ended"],
    takes: true,
    shows: (tasks) => did(tasks, id, "taken", name),
  });

const end = (name, id, state, tells = []) =>
  action(`${state} ${id}`, (product, bus) => void product.finishTask(on(bus), script(name), id, state, long(name)), {
    refusals: ["not_owner", "task_ended"],
    tells,
    shows: (tasks) => did(tasks, id, state, name),
  });

const cancel = (ids) =>
  action(`cancel ${ids[0]}`, (product, bus) => void product.cancelTask(on(bus), { name: "lead" }, ids[0]), {
    refusals: ["task_ended"],
    shows(tasks) {
      const count = ids.filter((id) => did(tasks, id, "cancelled", "lead")).length;
      assert(count === 0 || count === ids.length, `${count} of ${ids.length} were cancelled`);
      return count > 0;
    },
  });

const reopen = (id) =>
  action(`reopen ${id}`, (product, bus) => void product.reopenTask(on(bus), { name: "lead" }, id), {
    refusals: ["unknown_task"],
    shows: (tasks) => did(tasks, id, "reopened", "lead"),
  });

const release = (name, id) =>
  action(`end ${name}`, (product, bus) => product.releaseTasks(bus, name), {
    leaves: (tasks) => !tasks.some((task) => task.id === id && task.status === "taken" && task.owner === name),
  });

/** Takes no lock, and must still see every task that is there throughout. */
const look = (count) =>
  action("ls", (product, bus) => assert(product.readTasks(on(bus)).withEnded().length >= count, "ls missed a task"));

const gc = action(
  "gc",
  (product, bus) => product.cleanTasks(on(bus), new product.Sweep(bus, Number.POSITIVE_INFINITY, false)),
  { removes: true },
);

const timePasses = (machine) => {
  machine.now += 5_000;
};
const people = [init, ...NAMES.map(join)];
const chain = [...people, add([{ id: "a" }, { id: "b", after: ["a"], for: "bob" }])];
/** With two more, the next new task makes a new base. */
const crowd = (word, length) => add(Array.from({ length }, (_, index) => ({ id: `${word}${index}`, body: "" })));
const READY = ["bob", "Task b is ready for you: b"];

export const TASK_SCENARIOS = {
  "two takers": { setup: chain, race: [take("ann", "a"), take("bob", "a")] },
  "the first two plans, which share an id": {
    setup: people,
    race: [add([{ id: "a" }, { id: "b", for: "bob" }], [READY]), add([{ id: "c" }, { id: "a", title: "another a" }])],
  },
  "finishing a task that another waits for": {
    setup: [...chain, take("ann", "a")],
    race: [end("ann", "a", "done", [READY]), take("bob", "b"), recv("bob")],
  },
  "failing a task that is being cancelled": {
    setup: [...chain, take("ann", "a")],
    race: [end("ann", "a", "failed", [["lead", "Task a failed: a"]]), cancel(["a", "b"])],
  },
  "ending the last two tasks": {
    setup: [...people, add([{ id: "a" }, { id: "b" }]), take("ann", "a"), take("bob", "b")],
    race: [end("ann", "a", "done"), end("bob", "b", "done")],
    owes: (tasks) => (tasks.every(({ status }) => status === "done") ? [["lead", "All your tasks have ended"]] : []),
  },
  "finishing after the time has run out": {
    setup: [...people, add([{ id: "a" }, { id: "z" }]), take("ann", "a", 1_000), timePasses],
    race: [end("ann", "a", "done"), take("bob", "a")],
    check: (tasks) => assert(!did(tasks, "a", "done", "ann"), "an owner that had lost its task finished it"),
  },
  "an owner ending": {
    setup: [...chain, take("ann", "a")],
    race: [release("ann", "a"), take("bob", "a")],
  },
  "moving an ended task aside, and using its id again": {
    setup: [
      ...people,
      add([
        { id: "a", title: "the first a" },
        { id: "b", after: ["a"] },
      ]),
      take("ann", "a"),
      end("ann", "a", "done"),
      crowd("x", 47),
      add([{ id: "a", title: "the second a" }]),
      take("bob", "a"),
      end("bob", "a", "done"),
      crowd("y", 47),
    ],
    race: [add([{ id: "c" }]), take("ann", "b"), look(97)],
    check: (tasks) => assert.equal(tasks.find(({ id }) => id === "b").inputs[0].result, long("ann")),
  },
  "gc beside a reopening and a new task": {
    setup: [...people, add([{ id: "a" }]), add([{ id: "z" }]), take("ann", "a"), end("ann", "a", "done")],
    race: [gc, reopen("a"), add([{ id: "b", after: ["a"] }])],
    check(tasks) {
      const input = tasks.find(({ id }) => id === "b")?.inputs[0];
      assert(!input || input.title === "a", "gc removed a task that an open one comes after");
    },
  },
};

/** Guarantee 12, and that no change or mail is lost, repeated or half made. */
export const checkTasksOf =
  ({ owes = () => [], check = () => {} }) =>
  (machine, { calm = false, from = 0 }) => {
    const processes = [...machine.processes];
    const raced = processes.slice(from);
    for (const { status, action, error } of raced)
      if (status === "failed" && !action.refusals.includes(error.code))
        assert(!calm && error.code && !error.code.startsWith("ERR_"), `${action.name} failed: ${error.stack}`);
    machine.now += 120_000;
    machine.perform(
      action("check", (product, bus, { print }) => {
        product.sendDueTaskMail(bus);
        const list = product.readTasks(on(bus));
        const tasks = list.withEnded().map((each) => ({ ...list.viewWithInputs(each), history: list.historyOf(each) }));
        checkEffects(raced.some(({ action }) => action.removes) ? raced : processes, tasks);
        checkOwners(raced, tasks);
        check(tasks);
        for (const name of NAMES) recv(name).run(product, { print });
        const told = processes.flatMap(({ action }) => (action.shows?.(tasks) && action.tells) || []);
        checkMail(machine, [...told, ...owes(tasks)]);
        assert.deepEqual(
          product.checkTasks(on(bus)).filter(({ status }) => status !== "ok"),
          [],
        );
        add([{ id: "afterwards" }]).run(product, {});
      }),
    );
  };

function checkEffects(processes, tasks) {
  assert(!JSON.stringify(tasks).includes("This text is lost"), "a text was lost");
  for (const { status, action, error } of processes) {
    const shows = action.shows?.(tasks);
    if (status === "done") assert(shows ?? action.leaves?.(tasks) ?? true, `${action.name} succeeded, and was lost`);
    if (status === "failed" && error.code !== "unflushed")
      assert(!shows, `${action.name} had its effect, though it was told: ${error.message}`);
  }
}

function checkOwners(raced, tasks) {
  const won = raced.filter(({ status, action }) => action.takes && status === "done").map(({ result }) => result.id);
  assert.equal(new Set(won).size, won.length, "a task had two owners");
  for (const { id, history, inputs } of tasks) {
    const events = history.map(({ event }) => event).join();
    assert(!events.includes("taken,taken"), "a task had two owners");
    assert(!events.includes("taken") || inputs.every(({ result }) => result), `${id} was started early`);
  }
}

function checkMail({ printed, lostPower }, owed) {
  const keyOf = ({ to, subject }) => `${to.direct}: ${subject}`;
  const keys = owed.map(([name, subject]) => `${name}: ${subject}`);
  for (const key of keys) {
    const copies = printed.filter((message) => keyOf(message) === key);
    assert(copies.length > 0, `the mail "${key}" was lost`);
    assert.equal(new Set(copies.map(({ id }) => id)).size, 1, `the mail "${key}" was sent twice`);
    assert(lostPower || copies.filter(({ redelivered }) => !redelivered).length <= 1, `the mail "${key}" came twice`);
  }
  for (const message of printed) assert(keys.includes(keyOf(message)), `"${keyOf(message)}" tells of no stored change`);
}
