import { describe, expect } from "bun:test";
import { click, inBrowser, say, sees, startPanel, tidyUp } from "../panel/support.ts";
import { until } from "../support/bus.ts";
import { NATS_SERVER, natsServer, newSite, next } from "./sites.ts";

tidyUp();

describe.if(!!NATS_SERVER)("the panel", () => {
  inBrowser(
    "the person answers, asks and posts across sites, and sees no receipt for mail that was only passed on",
    async () => {
      await using server = await natsServer();
      const [laptop, ci] = [newSite(server, "laptop"), newSite(server, "ci", "api")];
      const panel = await startPanel(laptop);
      await Promise.all([laptop.link(), ci.link()]);
      await ci.knows("me@laptop");
      const page = await panel.open("asks");
      const asked = ci.api("ask", "me@laptop", "-s", "May I deploy?");
      await click(page, "Answer");
      await say(page.getByRole("region", { name: "Thread" }), "Yes");
      expect(await next(ci.api)).toMatchObject([{ kind: "answer", in_reply_to: asked.id, from: "me@laptop" }]);

      await page
        .getByRole("navigation")
        .getByRole("link", { name: /^api@ci/ })
        .click();
      await page.getByLabel("Needs an answer").check();
      await say(page, "Is it out?");
      ci.api("answer", (await next(ci.api))[0].id, "-s", "Since noon");
      await sees(page, "Since noon");
      const { messages } = await panel.call("history", { with: "api@ci" });
      expect(messages.filter(({ from }) => from === "me").map(({ read_by }) => read_by)).toEqual([[], []]);

      ci.top("group", "create", "team");
      ci.top("group", "add", "team", "api", "me@laptop");
      await until(() => laptop.top("group", "ls").groups[0]?.members.includes("me"));
      await page
        .getByRole("navigation")
        .getByRole("link", { name: /^team@ci/ })
        .click();
      await sees(page, "Members · 2");
      await say(page, "Thanks, all");
      expect(await next(ci.api)).toMatchObject([{ to: { group: "team" }, subject: "Thanks, all" }]);
      ci.api("send", "#team", "-s", "Any time");
      await sees(page, "Any time");
    },
  );
});
