import { describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { collect, sendAnnounce, sendDelivery } from "../../src/index.ts";
import { run, scratch, until } from "../support/bus.ts";
import { end, freePort, introduce, NATS_SERVER, natsServer, newSite, next } from "./sites.ts";

const ROUNDS = Number(process.env.AGENT_BUS_TEST_KILLS ?? 24);

/** Three sites whose participants write to each other and to a group, and a reader that checks nothing until the end. */
function traffic(sites) {
  const names = ["laptop", "ci", "box"];
  const [sent, got] = [{}, {}];
  const note = (list, route, subject) => {
    list[route] ??= [];
    list[route].push(subject);
  };
  let number = 0;
  return {
    send() {
      const from = ++number % 3;
      const [site, subject] = [sites[from], String(number)];
      const others = names.filter((_, index) => index !== from);
      if (number % 5 === 0) {
        sendAnnounce(site.root, "me", "#team@ci", { subject });
        for (const to of others) note(sent, `${names[from]} to ${to} by group`, subject);
        return;
      }
      const to = others[number % 2];
      if (number % 23 === 0) {
        writeFileSync(join(site.root, "file"), randomBytes(400_000));
        sendDelivery(site.root, "me", `me@${to}`, { subject, file: join(site.root, "file") });
      } else
        sendAnnounce(site.root, "me", `me@${to}`, { subject, body: "x".repeat(number % 19 === 0 ? 1_500_000 : 50) });
      note(sent, `${names[from]} to ${to}`, subject);
    },
    read() {
      for (const [index, site] of sites.entries())
        for (const { from, to, subject, artifact } of collect(site.root, "me").messages) {
          note(got, `${from.split("@")[1]} to ${names[index]}${to.group ? " by group" : ""}`, subject);
          if (artifact) expect(artifact.status).toBe("ok");
        }
    },
    /** With `server`, also until that holds none of it. */
    async expectAllArrived(server) {
      const count = (lists) => Object.values(lists).flat().length;
      await until(async () => {
        this.read();
        await Bun.sleep(50);
        return count(got) >= count(sent) && (!server || (await server.kept()) === 0);
      }, 90_000).catch(() => console.error(sites.map(({ relay }) => relay.output()).join("\n")));
      this.read();
      expect(got).toEqual(sent);
      if (server) expect(await server.kept()).toBe(0);
    },
  };
}

function threeSites(server) {
  const sites = ["laptop", "ci", "box"].map((name) => newSite(server, name, "me"));
  introduce(...sites);
  sites[1].top("group", "create", "team");
  sites[1].top("group", "add", "team", "me", "me@laptop", "me@box");
  introduce(...sites);
  return sites;
}

/** Gives the function that starts each server of a cluster of three. */
async function clusterNodes() {
  const ports = [await freePort(), await freePort(), await freePort()];
  const routes = JSON.stringify(ports.map((port) => `nats://127.0.0.1:${port}`));
  return (index) =>
    natsServer(`server_name: n${index}\ncluster { name: c, listen: "127.0.0.1:${ports[index]}", routes: ${routes} }`);
}

describe.if(!!NATS_SERVER)("the relay under failure", () => {
  test("killing relays and the server under traffic loses nothing, repeats nothing and keeps each sender's order", async () => {
    await using server = await natsServer();
    const sites = threeSites(server);
    await Promise.all(sites.map((site) => site.link()));
    const mail = traffic(sites);
    for (let round = 0; round < ROUNDS; round++) {
      // The kill falls at a different point of each round's traffic.
      for (let step = 0; step < 20 + ((round * 7) % 23); step++) {
        mail.send();
        if (step % 4 === 0) mail.read();
        await Bun.sleep(step % 12);
      }
      const site = sites[round % 4];
      if (site) {
        expect(site.relay.exitCode).toBeNull();
        await end(site.relay);
        site.launch();
      } else {
        await server.kill();
        mail.send();
        await server.start();
      }
    }
    await mail.expectAllArrived(server);
  }, 600_000);

  // Only on request, since the elections take a minute.
  test.if(!!process.env.AGENT_BUS_TEST_CLUSTER)(
    "mail keeps flowing when a cluster of three loses each of its servers in turn",
    async () => {
      const node = await clusterNodes();
      await using a = await node(0);
      await using b = await node(1);
      await using c = await node(2);
      const sites = ["laptop", "ci", "box"].map((name) => newSite(a, name, "me"));
      for (const site of sites) {
        site.url = [a.url, b.url, c.url].join(",");
        await site.link("--replicas", "3");
      }
      for (const address of ["me@laptop", "me@box"]) await sites[1].knows(address);
      sites[1].top("group", "create", "team");
      sites[1].top("group", "add", "team", "me", "me@laptop", "me@box");
      for (const site of sites) await until(() => site.top("group", "ls").groups[0]?.members.length === 3);
      const mail = traffic(sites);
      for (const lost of [a, b, c]) {
        for (let step = 0; step < 30; step++) mail.send();
        await lost.kill();
        for (let step = 0; step < 30; step++) mail.send();
        await mail.expectAllArrived();
        await lost.start();
      }
    },
    400_000,
  );

  test.if(!!process.env.AGENT_BUS_TEST_CLUSTER)(
    "mail that a full cluster refused arrives once there is room",
    async () => {
      const node = await clusterNodes();
      await using a = await node(0);
      await using _b = await node(1);
      await using _c = await node(2);
      const [laptop, ci] = [newSite(a, "laptop", "web"), newSite(a, "ci", "api")];
      for (const site of [ci, laptop]) await site.link("--replicas", "3");
      await laptop.knows("api@ci");
      await a.client((jsm) => jsm.streams.update("agent-bus-shop", { max_msgs: 1 }));
      const problems = () => laptop.relay.output().split('"problem"').length;
      const before = problems();
      for (const subject of ["1", "2"]) laptop.web("send", "api@ci", "-s", subject);
      // The second try is the one that a 2.10 cluster wrongly acknowledges.
      await until(() => problems() > before + 1 || readdirSync(laptop.path("participants/api@ci/inbox")).length === 0);
      expect((await next(ci.api, 2)).map(({ subject }) => subject)).toEqual(["1", "2"]);
    },
  );

  test("a full server refuses mail, which waits on disk in order until there is room", async () => {
    await using server = await natsServer();
    const [laptop, ci] = [newSite(server, "laptop", "web"), newSite(server, "ci", "api")];
    introduce(laptop, ci);
    await server.client((jsm) => jsm.streams.update("agent-bus-shop", { max_bytes: 30_000 }));
    for (const [subject, size] of [
      ["1", 20_000],
      ["2", 20_000],
      ["3", 1],
    ])
      sendAnnounce(laptop.root, "web", "api@ci", { subject, body: "x".repeat(size) });
    expect(laptop.tryOnce().error.message).toContain("maximum bytes");
    ci.once();
    expect(ci.api.subjects()).toEqual(["1"]);
    await Promise.all([laptop.link(), ci.link()]);
    expect((await next(ci.api, 2)).map(({ subject }) => subject)).toEqual(["2", "3"]);
  });
});

describe.if(!!NATS_SERVER)("one relay for a site", () => {
  test("a second is refused, on this bus, on another or on a copy, until the first is killed", async () => {
    await using server = await natsServer();
    const [first, second] = [newSite(server, "ci", "api"), newSite(server, "CI", "api")];
    await first.link();
    expect(first.tryOnce().error.code).toBe("relay_running");
    expect(second.tryOnce().error.code).toBe("site_taken");
    const copy = scratch();
    cpSync(first.root, copy, { recursive: true, filter: (path) => !path.endsWith("tmp") });
    expect(run(copy, ["relay", "--json", "--server", server.url, "--as", "ci"]).error.code).toBe("site_taken");
    await end(first.relay);
    expect(second.once().site).toBe("ci");
  });

  test("of several that start together on a new server, one links", async () => {
    await using server = await natsServer();
    const relays = [1, 2, 3, 4].map(() => newSite(server, "ci")).map((site) => site.launch());
    const running = () => relays.filter(({ exitCode }) => exitCode === null);
    await until(() => running().length === 1 && running()[0].output().includes('"linked"'));
    for (const relay of relays.filter(({ exitCode }) => exitCode !== null)) {
      expect((await relay.done).error.code).toBe("site_taken");
      expect(relay.output()).not.toContain('"linked"');
    }
  });

  test("one that is paused past its lease loses the site, and stops when it wakes", async () => {
    await using server = await natsServer();
    const [laptop, first, second] = [
      newSite(server, "laptop", "web"),
      newSite(server, "ci", "api"),
      newSite(server, "ci", "api"),
    ];
    introduce(laptop, first);
    (await first.link()).kill("SIGSTOP");
    await second.link();
    laptop.web("send", "api@ci", "-s", "Hi");
    laptop.once();
    first.relay.kill("SIGCONT");
    expect((await first.relay.done).error.code).toBe("site_taken");
    expect([(await next(second.api)).length, first.api.subjects()]).toEqual([1, []]);
  });
});
