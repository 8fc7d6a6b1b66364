import * as v from "valibot";
import type { RelayEvent } from "../../relay/reporter.ts";
import { interruption } from "../../system/stdio.ts";
import { oneLine, plural } from "../../text.ts";
import { count, text, toggle } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import type { View } from "../text/view.ts";

function renderEvent(event: RelayEvent, view: View): string {
  if (event.event === "problem") return view.warn(`! ${oneLine(event.text)}`);
  return `${view.good("✓")} Linked to ${event.server} as ${view.name(event.site)}. ${view.dim("Stop with Ctrl-C.")}`;
}

export const relay = defineOperation({
  summary: "Link this bus to its other sites through a NATS server with JetStream",
  examples: [
    "relay --server nats://nats.example.com --as laptop",
    "relay --server tls://nats.example.com --as ci --once",
  ],
  input: v.strictObject({
    server: text("the server, or a cluster's with commas between; sign in with NATS_CREDS or NATS_TOKEN", {
      value: "URL",
    }),
    as: text("this site's name; the others know its participants as NAME@SITE", { value: "SITE" }),
    bus: v.optional(text("the id that the sites share; the one in bus.json by default", { value: "ID" })),
    once: toggle("exchange what is waiting, and exit"),
    replicas: v.optional(count("how many servers of a cluster keep the mail; counts when the first site links"), 1),
  }),
  stays: () => true,
  async run({ once, ...options }, context) {
    const { exchangeOnce, keepLinked } = await import("../../relay/relay.ts");
    if (once) {
      context.progress("Exchanging mail…");
      return exchangeOnce(context.bus(), options, interruption());
    }
    await keepLinked(context.bus(), options, interruption(), (event) =>
      context.emit(event, (view) => renderEvent(event, view)),
    );
    return undefined;
  },
  render: ({ site, sent, received, sites, problems }, view) => [
    `${view.good("✓")} ${view.name(site)} sent ${plural(sent, "message")} and received ${received}`,
    view.dim(sites.length > 0 ? `  Other sites: ${sites.join(", ")}` : "  No other site has linked to this bus yet."),
    ...problems.map((text) => renderEvent({ event: "problem", text }, view)),
  ],
});
