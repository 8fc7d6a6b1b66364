// What a simulated process does. `sends` and `isKept` say what must hold once it has reported success.
import { ROOT } from "./machine.ts";

/** `refusals` are the error codes with which it may rightly lose a race. */
export function action(name, run, facts = {}) {
  return { name, refusals: [], ...facts, run: (product, tools) => run(product, product.openBus(ROOT), tools) };
}

export const init = {
  name: "init",
  refusals: [],
  run: (product) => product.createBus(ROOT, "my-thing").created,
  isKept: (_, bus) => bus.name === "my-thing",
};

export const join = (name) =>
  action(`join ${name}`, (product, bus) => product.join(bus, name), {
    isKept: (product, bus) =>
      product.allParticipants(bus).filter((each) => each.toLowerCase() === name.toLowerCase()).length === 1,
  });

export const leave = (name) =>
  action(`leave ${name}`, (product, bus) => product.leave(bus, name), {
    isKept: (product, bus) => product.hasLeft(bus, name),
  });

/** `must` get it, and `may` get it, depending on who wins a race. */
export const send = (from, to, subject, { must = [to], may = [], replyTo } = {}) =>
  action(
    `send ${subject}`,
    (product, bus, { ids }) => product.announce(bus, from, to, { subject, replyTo: ids[replyTo] }),
    {
      sends: { subject, must, may },
      refusals: ["unknown_group", "participant_left", "unknown_participant"],
    },
  );

export const ask = (from, to, subject) =>
  action(`ask ${subject}`, (product, bus) => product.ask(bus, from, to, { subject }, 1e12), {
    sends: { subject, must: [to], may: [] },
    asks: { from, to },
  });

/** Answers the ask with that subject, as soon as it can be seen. */
export const answer = (from, to, question, subject) =>
  action(
    `answer ${subject}`,
    (product, bus, { ids }) => {
      const id = ids[question] ?? product.pendingAsks(bus, from).to_me.find((ask) => ask.subject === question)?.id;
      return product.answer(bus, from, id ?? "none", { subject });
    },
    {
      sends: { subject, must: [to], may: [] },
      answers: question,
      refusals: ["already_answered", "invalid_id", "unknown_message"],
    },
  );

function readWith(claims, write) {
  let written = "none";
  try {
    write(() => {
      written = "some";
    });
    written = "all";
  } finally {
    claims.close(written);
  }
}

export const recv = (name, limit) =>
  action(
    `recv ${name}`,
    (product, bus, { print }) => {
      const reading = product.openReading(bus, name, { limit });
      readWith(reading, (wrote) => {
        for (const message of reading.messages()) wrote(print(message));
      });
      return { problems: reading.problems.length };
    },
    { reads: name },
  );

/** What `wait` does once the answer is there. It shows the answer even when that has been read. */
export const takeAnswer = (name, question) =>
  action(
    `wait ${question}`,
    (product, bus, { print, ids }) => {
      const message = product.readAnswer(bus, ids[question]);
      if (message)
        readWith(product.claimAnswer(bus, name, ids[question], message), (wrote) =>
          wrote(print({ ...message, shown: true })),
        );
    },
    { reads: name },
  );

export const setState = (name, field, value) =>
  action(`state ${field}`, (product, bus) => product.updateState(bus, name, { [field]: value }), {
    isKept: (product, bus) => product.readState(bus, name)[field] === value,
  });

/** A group is found by its purpose, since a rival may rename it. */
const team = (product, bus) => product.readGroups(bus).groups.find(({ purpose }) => purpose === "team");

export const writeBoard = (from, text) =>
  action(`board ${text}`, (product, bus) => product.writeBoard(bus, "team", from, text), {
    refusals: ["unknown_group"],
    isKept: (product, bus) =>
      product.readBoard(bus, team(product, bus).name).entries.filter((entry) => entry.text === text).length === 1,
  });

export const createGroup = (name) =>
  action(`group create ${name}`, (product, bus) => product.createGroup(bus, name, name.toLowerCase()), {
    isKept: (product, bus) =>
      product.readGroups(bus).groups.filter(({ purpose }) => purpose === name.toLowerCase()).length === 1,
  });

export const addMember = (name) =>
  action(`group add ${name}`, (product, bus) => product.addMembers(bus, "team", [name]), {
    refusals: ["unknown_group"],
    isKept: (product, bus) => team(product, bus).members.includes(name),
  });

export const removeMember = (name) =>
  action(`group rm ${name}`, (product, bus) => product.removeMembers(bus, "team", [name]), {
    isKept: (product, bus) => !team(product, bus).members.includes(name),
  });

export const renameGroup = action("group rename", (product, bus) => product.renameGroup(bus, "team", "crew"), {
  isKept: (product, bus) =>
    product
      .readGroups(bus)
      .groups.map(({ name }) => name)
      .join() === "crew",
});

export const deleteGroup = action("group delete", (product, bus) => product.deleteGroup(bus, "team"), {
  isKept: (product, bus) => !team(product, bus),
});

export const hold = (name, path) =>
  action(
    `hold ${path}`,
    (product, bus) => {
      const { conflicts } = product.tryHold(bus, name, [{ path, kind: "file", repo: null }], { ttlMs: 1e10 });
      if (conflicts.length > 0) throw product.heldError(conflicts);
    },
    {
      refusals: ["held"],
      isKept: (product, bus) =>
        product
          .readHolds(bus)
          .filter((held) => held.path === path)
          .map(({ holder }) => holder)
          .join() === name,
    },
  );

/** With a cut-off in the future, so that it takes all that it may. */
export const gc = action("gc", (product, bus) => {
  const sweep = new product.Sweep(bus, Number.POSITIVE_INFINITY, false);
  const features = [product.groupUpkeep, product.mailUpkeep, product.leftoverUpkeep];
  return features.flatMap(({ cleaners }) => Object.values(cleaners)).map(({ clean }) => clean(sweep));
});

export const doctorChecks = (product) =>
  [product.participantUpkeep, product.groupUpkeep, product.mailUpkeep].flatMap(({ checks }) => Object.values(checks));

export const repair = action("doctor --fix", (product, bus) => {
  for (const check of [...doctorChecks(product), product.leftoverUpkeep.checks.locks])
    for (const { fix } of check(bus)) fix?.();
});
