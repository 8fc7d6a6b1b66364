// What servers do that a relay must not take at face value.
import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Kvm } from "@nats-io/kv";
import { Objm } from "@nats-io/obj";
import { connect } from "@nats-io/transport-node";
import { openBus } from "../../src/config/which-bus.ts";
import { explainFailure } from "../../src/relay/connection.ts";
import { ReadLetters } from "../../src/relay/read-letters.ts";
import { newBus, scratch, until } from "../support/bus.ts";
import { introduce, NATS_SERVER, natsServer, newSite } from "./sites.ts";

const STREAM = "agent-bus-shop";

function twoSites(server) {
  const [laptop, ci] = [newSite(server, "laptop", "web"), newSite(server, "ci", "api")];
  introduce(laptop, ci);
  return { laptop, ci };
}

describe.if(!!NATS_SERVER)("a server's word", () => {
  test.each(["api@ci", "#team@ci"])(
    "a letter to %s that comes again after it was read and gc took it is dropped",
    async (to) => {
      await using server = await natsServer();
      const { laptop, ci } = twoSites(server);
      ci.top("group", "create", "team");
      ci.top("group", "add", "team", "api", "web@laptop");
      introduce(ci, laptop);
      laptop.web("send", to, "-s", "Once");
      laptop.once();
      const letter = await server.client((jsm) => jsm.streams.getMessage(STREAM, { seq: 1 }));
      ci.once();
      const [{ id }] = ci.api("recv").messages;
      ci.once();
      await until(
        () => ci.top("gc", "--older-than", "0s") && !existsSync(ci.path("participants/api/archive", `${id}.json`)),
      );
      await server.client((jsm) => jsm.jetstream().publish(letter.subject, letter.data));
      expect([ci.once().received, ci.api.subjects(), await server.kept()]).toEqual([0, [], 0]);
    },
  );

  test("an acknowledgement with sequence 0 is no proof that a letter was stored", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    // Answers in the stream's place, as a 2.10 cluster does for an id that it remembers and never stored.
    await server.client((jsm) => jsm.streams.update(STREAM, { subjects: ["agent-bus.shop.mail.laptop.*"] }));
    const standIn = await connect({ servers: server.url, reconnect: false });
    const [stored, state] = [[], { storesWithoutId: false }];
    standIn.subscribe("agent-bus.shop.mail.>", {
      callback(_, letter) {
        const stores = state.storesWithoutId && !letter.headers?.get("Nats-Msg-Id");
        if (stores) stored.push(letter.json().message.subject);
        letter.respond(JSON.stringify({ stream: STREAM, seq: stores ? 1 : 0, duplicate: !stores }));
      },
    });
    await standIn.flush();
    laptop.web("send", "api@ci", "-s", "Keep me");
    expect((await laptop.launch("--once").done).error.message).toContain("did not store");
    state.storesWithoutId = true;
    expect([(await laptop.launch("--once").done).json.sent, stored]).toEqual([1, ["Keep me"]]);
    await standIn.close();
    expect(ci.api.subjects()).toEqual([]);
  });

  test("a server that refuses the streams says why, at once, and the failure is logged", async () => {
    await using server = await natsServer(
      "accounts { A { jetstream { max_bytes_required: true }, users: [{ user: a, password: a }] } }\nno_auth_user: a",
    );
    const site = newSite(server, "ci", "api");
    site.env = { AGENT_BUS_HOME: scratch() };
    const { error } = await site.launch().done;
    expect(error).toMatchObject({ code: "relay_refused", message: expect.stringContaining("max bytes") });
    const [log] = new Bun.Glob("**/failures/*").scanSync({ cwd: site.env.AGENT_BUS_HOME, absolute: true });
    expect(readFileSync(log, "utf8")).toContain("max bytes");

    await server.client(async (jsm) => {
      const limit = { max_bytes: 1e7, discard: "new" };
      await jsm.streams.add({ ...limit, name: STREAM, subjects: ["agent-bus.shop.mail.*.*"], retention: "workqueue" });
      await new Kvm(jsm.jetstream()).create(STREAM, limit);
      await new Objm(jsm.jetstream()).create(STREAM, limit);
    });
    expect(site.once().site).toBe("ci");
  });

  test("a server with a short limit on duplicate windows is used", async () => {
    await using server = await natsServer('jetstream { limits { duplicate_window: "30s" } }');
    expect(newSite(server, "ci", "api").once().site).toBe("ci");
  });

  test("a file that was damaged on the server does not block its message", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    await Bun.write(`${laptop.root}/a.txt`, "the original");
    laptop.web("deliver", "api@ci", "-f", `${laptop.root}/a.txt`);
    laptop.once();
    await server.client(async (jsm) => {
      const { subject } = await jsm.streams.getMessage(`OBJ_${STREAM}`, { seq: 1 });
      await jsm.streams.purge(`OBJ_${STREAM}`, { filter: subject });
      await jsm.jetstream().publish(subject, "a forgery");
    });
    expect(ci.once().problems.join()).toContain("came without its file");
    expect(ci.api.subjects()).toEqual(["a.txt"]);
  });
});

test("a failure to connect is not taken for a TLS problem because of the server's name", () => {
  const lookup = Object.assign(new Error("getaddrinfo ENOTFOUND nats.kessler.example"), { code: "ENOTFOUND" });
  expect(explainFailure(lookup, "nats.kessler.example").code).toBe("relay_unreachable");
});

test("the list of read letters keeps at least the last 10,000, and does not grow past twice that", () => {
  const bus = openBus(newBus().root);
  const letters = new ReadLetters(bus);
  for (let batch = 0; batch < 25; batch++)
    letters.add(Array.from({ length: 1_000 }, (_, index) => `${batch}-${index}`));
  const reopened = new ReadLetters(bus);
  expect(["9-999", "10-0", "24-999"].map((letter) => reopened.has(letter))).toEqual([false, true, true]);
});
