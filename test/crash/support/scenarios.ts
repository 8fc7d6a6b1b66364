// Each scenario is a prepared bus and the commands that then race on it. Every command takes a turn as the victim.
import { readdirSync, readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import * as act from "./actions.ts";
import { ROOT } from "./machine.ts";

const { send, recv, ask, answer, gc } = act;
const broadcast = (subject, may = []) =>
  send("web", "#team", subject, { must: may.includes("api") ? [] : ["api"], may });

const people = [act.init, ...["web", "api", "ops"].map(act.join)];
const team = [...people, act.createGroup("team"), act.addMember("web"), act.addMember("api")];
const twoUnread = [...people, send("web", "api", "first"), send("web", "api", "second")];
const asked = [...people, ask("web", "api", "question")];

/** Runs an action up to the first call that `isLast` picks, and kills it there. */
const dies =
  (action, isLast, sandboxed = false) =>
  (machine) => {
    const steps = machine.copy().spawn(action).run().steps;
    machine
      .spawn(action, sandboxed)
      .run(steps.findIndex(isLast) + 1)
      .kill();
  };
const linkTo =
  (folder) =>
  ([call, , to]) =>
    call === "link" && to.includes(folder);
const prints = ([call]) => call === "print";
const aWhilePasses = (machine) => {
  machine.now += 120_000;
};
const withoutLinks = (machine) => {
  machine.disk.hasLinks = false;
};

function originalBus(machine, from = joinPath(import.meta.dirname, "../../fixtures/original-bus"), to = ROOT) {
  machine.disk.mkdir(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [joinPath(from, entry.name), `${to}/${entry.name}`];
    if (entry.isDirectory()) originalBus(machine, source, target);
    else machine.disk.write(machine.disk.create(target, 0), readFileSync(source));
  }
}

/** Records, without sending it, a message that the original left for web. */
const left = (subject, must) => ({ name: subject, run() {}, sends: { subject, must, may: ["api"] } });

export const SCENARIOS = {
  "making a bus": { setup: [], race: [act.init, act.init] },
  "joining under two spellings": { setup: [act.init], race: [act.join("web"), act.join("WEB")] },
  "leaving while mail is sent": { setup: people, race: [act.leave("api"), send("web", "api", "note")] },
  "sending to a reader": { setup: twoUnread, race: [send("web", "api", "third", { replyTo: "first" }), recv("api")] },
  "two readers": { setup: twoUnread, race: [recv("api"), recv("api", 1)] },
  "two readers after one died": {
    setup: [...twoUnread, dies(recv("api"), prints)],
    race: [recv("api"), recv("api", 1)],
  },
  "a reader after one died in a sandbox": {
    setup: [...twoUnread, dies(recv("api"), linkTo("/claims/"), true)],
    race: [recv("api"), send("web", "api", "third")],
  },
  "asking one who answers at once": {
    setup: people,
    race: [ask("web", "api", "question"), answer("api", "web", "question", "yes")],
  },
  "two answers": {
    setup: asked,
    race: [answer("api", "web", "question", "yes"), answer("api", "web", "question", "no")],
  },
  "answering one who reads": { setup: asked, race: [answer("api", "web", "question", "yes"), recv("web")] },
  "answering an ask that is being read": { setup: asked, race: [answer("api", "web", "question", "yes"), recv("api")] },
  "an answer whose sender died between its links": {
    setup: [...asked, dies(answer("api", "web", "question", "yes"), linkTo("/answers/"))],
    race: [recv("web"), act.takeAnswer("web", "question")],
  },
  "two broadcasts": { setup: team, race: [broadcast("first"), send("api", "#team", "second", { must: ["web"] })] },
  "broadcasting to a reader": {
    setup: [...team, broadcast("first"), send("web", "api", "second")],
    race: [broadcast("third"), recv("api")],
  },
  "two readers of a group": {
    setup: [...team, broadcast("first"), broadcast("second")],
    race: [recv("api"), recv("api", 1)],
  },
  "adding a member": {
    setup: [...team, broadcast("first")],
    race: [act.addMember("ops"), broadcast("second", ["ops"])],
  },
  "removing a member": {
    setup: [...team, broadcast("first")],
    race: [act.removeMember("api"), broadcast("second", ["api"])],
  },
  "renaming a group in use": {
    setup: [...team, broadcast("first")],
    race: [act.renameGroup, broadcast("second"), act.writeBoard("api", "note")],
  },
  "renaming a group that is being read": {
    setup: [...team, broadcast("first"), send("web", "api", "second")],
    race: [act.renameGroup, recv("api")],
  },
  "deleting a group": { setup: [...team, broadcast("first")], race: [act.deleteGroup, broadcast("second")] },
  "deleting a group that is being read": {
    setup: [...team, broadcast("first"), send("web", "api", "second")],
    race: [act.deleteGroup, recv("api")],
  },
  "making a group under two spellings": { setup: people, race: [act.createGroup("team"), act.createGroup("Team")] },
  "changing a state after its last writer died": {
    setup: [...people, dies(act.setState("web", "now", "lost"), linkTo("/locks/"))],
    race: [act.setState("web", "role", "frontend"), act.setState("web", "now", "testing")],
  },
  "two board entries": { setup: team, race: [act.writeBoard("web", "one"), act.writeBoard("api", "two")] },
  "two holds on one file": { setup: people, race: [act.hold("web", "a.ts"), act.hold("api", "a.ts")] },
  "gc beside a group": {
    setup: [...team, broadcast("first"), recv("api"), broadcast("second")],
    race: [gc, broadcast("third"), recv("api")],
  },
  "gc beside a member who lags": {
    setup: [...team, act.addMember("ops"), send("web", "#team", "first", { must: ["api", "ops"] }), recv("api")],
    race: [gc, recv("ops")],
  },
  "gc beside a renaming": {
    setup: [
      ...team,
      broadcast("first"),
      recv("api"),
      broadcast("second"),
      recv("api"),
      act.addMember("ops"),
      send("ops", "#team", "third", { must: ["web", "api"] }),
      recv("api"),
    ],
    race: [gc, act.renameGroup],
  },
  "gc beside asks": {
    setup: [
      ...asked,
      ask("web", "api", "open"),
      recv("api"),
      answer("api", "web", "question", "yes"),
      recv("web"),
      aWhilePasses,
    ],
    race: [gc, answer("api", "web", "open", "at last")],
  },
  "doctor beside a broadcast": {
    setup: [...team, dies(broadcast("first"), linkTo("/order/"))],
    race: [act.repair, broadcast("second")],
  },
  "opening the original's bus": {
    setup: [
      originalBus,
      left("B3 staging is down", ["web"]),
      left("B4 render farm online", ["web"]),
      left("Migration finished", ["web"]),
    ],
    race: [recv("web", 1), act.setState("api", "role", "backend")],
  },
  "a disk without hard links": {
    setup: [withoutLinks, ...twoUnread],
    race: [recv("api"), recv("api", 1), send("web", "api", "third")],
    pauses: false,
  },
};
