import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NATS_SERVER, natsServer, newSite } from "./sites.ts";

describe.if(!!NATS_SERVER)("before a site has heard from another", () => {
  test("a bus that never ran the relay refuses remote names", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web");
    expect(laptop.web.fails("send", "api@ci", "-s", "x").code).toBe("unknown_participant");
    expect(laptop.web.fails("send", "#team@ci", "-s", "x").code).toBe("unknown_group");
    expect(existsSync(laptop.path("participants", "api@ci"))).toBe(false);
  });

  test("an ask waits for a runner's first job, after which names are checked", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web");
    laptop.once();
    const ask = laptop.web("ask", "API@CI", "-s", "Green?");
    expect(ask.delivery).toContain("not checked");
    expect(laptop.once()).toMatchObject({ sent: 1, problems: [expect.stringContaining("Check its spelling")] });
    const ci = newSite(server, "ci", "api");
    ci.once();
    ci.api("answer", ask.id, "-s", "Yes");
    ci.once();
    laptop.once();
    expect(laptop.web("wait", ask.id).answer).toMatchObject({ from: "api@ci", subject: "Yes" });
    expect(laptop.web("pending").from_me).toEqual([]);
    expect(laptop.web("list").participants.map(({ name }) => name)).toEqual(["api@ci", "web"]);
    for (const typo of ["apj@ci", "api@cj"])
      expect(laptop.web.fails("send", typo, "-s", "x").message).toContain("api@ci");
    // The relay's warning from before the site was there stays in the failure log.
    expect(laptop.web("doctor").checks.filter(({ status }) => status !== "ok")).toMatchObject([
      { name: "background", status: "warn", detail: expect.stringMatching(/^1 failure .*Check its spelling/) },
    ]);
  });

  test("a fresh clone whose server is down keeps its mail, files and posts until it is up", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web");
    newSite(server, "ci", "api").once();
    laptop.once();
    laptop.web("group", "create", "team");
    laptop.web("group", "add", "team", "web", "api@ci");
    laptop.once();
    await server.kill();
    const ci = newSite(server, "ci", "api");
    expect(ci.tryOnce().error.code).toBe("relay_unreachable");
    expect(ci.api("send", "web@laptop", "-s", "Red").delivery).toContain("waiting on this disk");
    ci.api("deliver", "web@laptop", "--file", "../bus.json");
    ci.api("send", "#team@laptop", "-s", "Post");
    expect(ci.api.fails("send", "nobody@ci", "-s", "x").code).toBe("unknown_participant");
    expect(ci.api("doctor").checks.find(({ name }) => name === "relay").detail).toContain("3 messages");
    await server.start();
    expect(ci.once()).toMatchObject({ sent: 3, problems: [] });
    laptop.once();
    expect(laptop.web("recv").messages).toMatchObject([
      { from: "api@ci", subject: "Red" },
      { artifact: { status: "ok" } },
      { to: { group: "team" }, subject: "Post" },
    ]);
  });
});
