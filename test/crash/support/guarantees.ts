// The guarantees of PROTOCOL.md, checked on a machine whose processes have all ended or been killed.
import assert from "node:assert/strict";
import { action, doctorChecks, gc, init, join, recv, setState } from "./actions.ts";
import { ROOT } from "./machine.ts";

const READERS = ["web", "api", "ops"];

/** `calm`: nothing was killed, delayed or made to fail, so nothing may fail or come twice. */
export function checkGuarantees(machine, { calm = false, from = 0 } = {}) {
  const processes = [...machine.processes];
  const raced = processes.slice(from);
  for (const { status, action, error } of raced) {
    if (status !== "failed" || action.refusals.includes(error.code)) continue;
    assert(!calm && error.code && !error.code.startsWith("ERR_"), `${action.name} failed: ${error.stack}`);
  }
  // Long enough for every lease to lapse, and for gc to let go of an answer.
  machine.now += 120_000;
  if (!machine.disk.stat(`${ROOT}/bus.json`)) {
    assert(!processes.some(({ status }) => status === "done"), "the bus is gone");
    machine.perform(init);
  }
  machine.perform(
    action("check", (product, bus, tools) => {
      checkChanges(product, bus, raced);
      drain(product, bus, tools);
      checkDeliveries(machine, processes, calm);
      checkOrder(machine, raced);
      checkNothingRecurs(machine, product, bus, tools);
      checkAsks(product, bus, { processes, printed: machine.printed, ids: tools.ids, lostPower: machine.lostPower });
      checkStillWorks(product, bus, tools);
    }),
  );
}

function drain(product, bus, { print }) {
  for (const name of READERS.filter((name) => product.findParticipant(bus, name)))
    recv(name).run(product, { print: (message) => print({ ...message, reader: name }) });
}

/** With no cursors, only the archive stops a repeat, so a guard that gc removed too soon shows here. */
function checkNothingRecurs(machine, product, bus, tools) {
  const print = ({ subject }) => assert.fail(`read mail came again: ${subject}`);
  const readWithoutCursors = () => {
    for (const name of READERS)
      machine.disk.locate(`${ROOT}/.agent-bus/participants/${name}`).node?.names.delete("cursors.json");
    drain(product, bus, { print });
  };
  if (product.readGroups(bus).groups.length > 0) readWithoutCursors();
  gc.run(product, tools);
  readWithoutCursors();
}

function checkChanges(product, bus, processes) {
  for (const { status, action } of processes)
    if (status === "done" && action.isKept)
      assert(action.isKept(product, bus), `${action.name} succeeded, and was lost`);
}

const readerOf = (message) => message.reader ?? message.by.action.reads;

function checkDeliveries(machine, processes, calm) {
  for (const { status, error, action } of processes.filter(({ action }) => action.sends)) {
    const { subject, must, may } = action.sends;
    // Answering an ask marks it read.
    const isWaived = processes.some(({ action }) => action.answers === subject);
    for (const name of READERS) {
      const all = machine.printed.filter((message) => message.subject === subject && readerOf(message) === name);
      const taken = all.filter(({ shown }) => !shown);
      const about = `${subject} for ${name}`;
      if (status === "done" && must.includes(name) && !isWaived) assert(all.length > 0, `${about} was lost`);
      if (![...must, ...may].includes(name)) assert(all.length === 0, `${about} was misdelivered`);
      if (status === "failed" && error.code !== "unflushed")
        assert(all.length === 0, `${about} arrived, though its sender was told: ${error.message}`);
      if (!machine.lostPower)
        assert(taken.filter(({ redelivered }) => !redelivered).length <= 1, `${about} came again without the mark`);
      if (calm) assert(taken.filter(({ by }) => by.status !== "killed").length <= 1, `${about} came twice`);
    }
  }
}

/** Readers that race may overtake each other, but never themselves. */
function checkOrder(machine, raced) {
  const readers = raced.filter(({ action }) => action.reads);
  // A message that cannot be read is reported, and does not hold up the rest.
  if (readers.some(({ result }) => result?.problems)) return;
  const [seen, latest] = [new Set(), new Map()];
  for (const message of machine.printed) {
    const { id, from, subject, by, shown } = message;
    const name = readerOf(message);
    const isNew = !seen.has(`${name} ${id}`);
    seen.add(`${name} ${id}`);
    const sender = machine.processes.find(({ action }) => action.sends?.subject === subject);
    if (shown || !isNew || sender?.status !== "done") continue;
    const stream = `${name} ${from} ${readers.filter(({ action }) => action.reads === name).length > 1 ? by.pid : ""}`;
    const earlier = latest.get(stream);
    // Two sends that overlap in time have no order.
    assert(
      !earlier || earlier.startedAt < sender.endedAt,
      `${subject} came after ${earlier?.action.name}, out of order`,
    );
    if (!earlier || earlier.startedAt < sender.startedAt) latest.set(stream, sender);
  }
}

function checkAsks(product, bus, { processes, printed, ids, lostPower }) {
  for (const { status, action } of processes.filter(({ action }) => action.asks)) {
    const { subject } = action.sends;
    const { from, to } = action.asks;
    const answers = processes.filter((process) => process.action.answers === subject);
    const acknowledged = answers.filter(({ status }) => status === "done");
    const arrived = answers.filter(({ action }) => printed.some(({ subject }) => subject === action.sends.subject));
    assert(acknowledged.length <= 1 && (lostPower || arrived.length <= 1), `${subject} has two answers`);
    // A power cut may take back an answer that was seen and never acknowledged.
    if (status !== "done" || (lostPower && arrived.length > acknowledged.length)) continue;
    const isOpen = arrived.length === 0;
    const lists = [product.pendingAsks(bus, to).to_me, product.pendingAsks(bus, from).from_me];
    for (const list of lists)
      assert.equal(
        list.some(({ id }) => id === ids[subject]),
        isOpen,
        `${subject} is ${isOpen ? "not" : "still"} pending`,
      );
    const answerIt = () => product.answer(bus, to, ids[subject], { subject: "late" });
    if (isOpen) answerIt();
    else
      assert.throws(
        answerIt,
        ({ code }) => /already_answered|unknown_message/.test(code),
        `${subject} has two answers`,
      );
  }
}

/** A dead process blocks nobody, and leaves nothing that doctor cannot cure. */
function checkStillWorks(product, bus, tools) {
  for (const check of doctorChecks(product)) {
    for (const { fix } of check(bus)) fix?.();
    assert.deepEqual(
      check(bus).filter(({ status }) => status === "fault"),
      [],
    );
  }
  for (const step of [join("web"), setState(product.findParticipant(bus, "web") ?? "web", "role", "tester")])
    step.run(product, tools);
  for (const { name, members } of product.readGroups(bus).groups.filter(({ members }) => members.length > 1)) {
    const { id } = product.announce(bus, members[0], `#${name}`, { subject: "afterwards" });
    assert(
      [...product.listUnread(bus, members[1])].some(({ file }) => file.startsWith(id)),
      "a later broadcast was lost",
    );
  }
}
