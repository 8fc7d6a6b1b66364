import { describe, expect, test } from "bun:test";
import { until } from "../support/bus.ts";
import { team } from "../team/support.ts";
import { asSite, introduce, NATS_SERVER, natsServer, newSite } from "./sites.ts";

describe.if(!!NATS_SERVER)("wakes across sites", () => {
  test("remote mail wakes an agent only where its binding allows that, and the agent gets no NATS secret", async () => {
    await using server = await natsServer('authorization { token: "hush" }');
    const laptop = newSite(server, "laptop", "web");
    const ci = asSite(server, "ci", team({ bot: 'echo "Token: $NATS_TOKEN."' }));
    [laptop.env, ci.env] = [{ NATS_TOKEN: "hush" }, { ...ci.env, NATS_TOKEN: "hush" }];
    introduce(laptop, ci);
    await Promise.all([laptop.link(), ci.link()]);
    ci.top("wake", "api", "--agent", "bot");
    laptop.web("send", "api@ci", "-s", "Anyone?");
    await until(() => ci.api("recv", "--keep").messages.length > 0);
    await ci.asleep("api");
    expect(ci.prompts()).toEqual([]);
    expect(ci.api("recv").messages).toHaveLength(1);

    ci.top("wake", "api", "--agent", "bot", "--remote");
    const { json } = await laptop.web.start("ask", "api@ci", "-s", "Now?", "--wait", "60s", "--json").done;
    expect(json.answer).toMatchObject({ from: "api@ci", body: "Token: ." });
    await ci.asleep("api");
  });

  test("two sleeping agents at two sites stop waking each other at the hop limit", async () => {
    await using server = await natsServer();
    const sites = ["laptop", "ci"].map((name) => asSite(server, name, team({ bot: "echo And you?" })));
    introduce(...sites);
    for (const site of sites) site.top("wake", "api", "--agent", "bot", "--remote");
    await Promise.all(sites.map((site) => site.link()));
    sites[0].api("send", "api@ci", "-s", "Hello");
    const notices = () =>
      sites.flatMap((site) => site.api("recv", "--keep").messages).filter(({ meta }) => meta?.notice);
    await until(() => notices().length > 0, 90_000);
    for (const site of sites) await site.asleep("api");
    expect(notices()[0].body + notices()[0].subject).toMatch(/hop|in a row/i);
  });
});
