import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { Kvm } from "@nats-io/kv";
import { announce, ask } from "../../src/bus/mail/send.ts";
import { leave } from "../../src/bus/participants/ending.ts";
import { join } from "../../src/bus/participants/participants.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { ignoreCodes } from "../../src/errors.ts";
import { until } from "../support/bus.ts";
import { introduce, NATS_SERVER, natsServer, newSite } from "./sites.ts";

const RUN = "run-0000000a";

function twoSites(server) {
  const [laptop, ci] = [newSite(server, "laptop", "web"), newSite(server, "ci", "api")];
  introduce(laptop, ci);
  return { laptop, ci, bus: openBus(ci.root) };
}

const names = (site) => site.top("list").participants.map(({ name }) => name);

function watches({ pid }) {
  const read = (fd) => ignoreCodes(["ENOENT"], () => readFileSync(`/proc/${pid}/fdinfo/${fd}`, "utf8")) ?? "";
  return readdirSync(`/proc/${pid}/fdinfo`).flatMap((fd) => read(fd).match(/^inotify/gm) ?? []).length;
}

describe.if(!!NATS_SERVER)("a run that has ended at another site", () => {
  test.if(process.platform === "linux")("is no longer watched or a member, and gc removes its mirror", async () => {
    await using server = await natsServer();
    const { laptop, ci, bus } = twoSites(server);
    const runs = Array.from({ length: 20 }, (_, index) => `run-000000${10 + index}`);
    for (const name of runs) join(bus, name, { kind: "run" });
    await Promise.all([laptop.link(), ci.link()]);
    await until(() => watches(laptop.relay) > runs.length && names(laptop).length === runs.length + 2);
    laptop.top("group", "create", "team");
    laptop.top("group", "add", "team", "web", `${runs[0]}@ci`);
    for (const name of runs) leave(bus, name);
    await until(() => watches(laptop.relay) < 10 && names(laptop).length === 2);
    expect(laptop.top("group", "ls").groups[0].members).toEqual(["web"]);
    laptop.top("gc", "--older-than", "0s");
    expect(readdirSync(laptop.path("participants")).filter((name) => name.startsWith("run-"))).toEqual([]);
  });

  test("leaves the roster after a while, and a site that was away learns of its end", async () => {
    await using server = await natsServer();
    const { laptop, ci, bus } = twoSites(server);
    join(bus, RUN, { kind: "run" });
    introduce(ci, laptop);
    expect(names(laptop)).toContain(`${RUN}@ci`);
    leave(bus, RUN);
    await Bun.write(
      ci.path("runs", RUN, "profile.json"),
      JSON.stringify({ kind: "run", left_at: "2020-01-01T00:00:00Z" }),
    );
    introduce(ci, ci);
    const entry = await server.client(async (jsm) =>
      (await new Kvm(jsm.jetstream()).open("agent-bus-shop")).get(`ci.participant.${RUN}`),
    );
    expect(entry).toBeNull();
    laptop.once();
    expect(names(laptop)).not.toContain(`${RUN}@ci`);
  });

  test("is not listed for having sent mail, if it ended before it was ever shared", async () => {
    await using server = await natsServer();
    const { laptop, ci, bus } = twoSites(server);
    join(bus, RUN, { kind: "run" });
    announce(bus, RUN, "web@laptop", { subject: "Done" });
    leave(bus, RUN);
    ci.once();
    laptop.once();
    expect([laptop.web.subjects(), names(laptop).includes(`${RUN}@ci`)]).toEqual([["Done"], false]);
  });

  test("leaves no mail on the server, and whoever wrote too late is told", async () => {
    await using server = await natsServer();
    const { laptop, ci, bus } = twoSites(server);
    join(bus, RUN, { kind: "run" });
    introduce(ci, laptop);
    laptop.web("send", `${RUN}@ci`, "-s", "Never read");
    introduce(laptop, ci);
    leave(bus, RUN);
    const late = ask(openBus(laptop.root), "web", `${RUN}@ci`, { subject: "Too late" });
    introduce(laptop, ci);
    expect(laptop.web("recv").messages).toMatchObject([{ in_reply_to: late.id, meta: { notice: "failed" } }]);
    laptop.once();
    expect(await server.kept()).toBe(0);
  });
});
