// The relay's floor: the JetStream client and the flushes, with no checks, roster, lease or log.
//   bare-relay SERVER NAME OTHER OUT IN   moves what `bareSend` puts in OUT to the IN of the relay named OTHER
import { readdirSync, readFileSync, renameSync, watch } from "node:fs";
import { AckPolicy, jetstreamManager, RetentionPolicy } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { bareSend } from "./floor.ts";

/** By the first word of a body: the folders that the bus also flushes for that kind of message. */
export const INDEXES: Record<string, string[]> = { ask: ["asker", "asked"], answer: ["answers"] };

if (import.meta.main) {
  const [servers = "", name = "", other = "", outgoing = "", incoming = ""] = process.argv.slice(2);
  const manager = await jetstreamManager(await connect({ servers, noAsyncTraces: true }));
  const client = manager.jetstream();
  await manager.streams.add({ name: "bare", subjects: ["bare.*"], retention: RetentionPolicy.Workqueue });
  await manager.consumers.add("bare", {
    durable_name: name,
    filter_subject: `bare.${name}`,
    ack_policy: AckPolicy.Explicit,
  });

  let forwarding = Promise.resolve();
  let isQueued = false;
  watch(`${outgoing}/inbox`, () => {
    if (isQueued) return;
    isQueued = true;
    forwarding = forwarding.then(async () => {
      isQueued = false;
      for (const file of readdirSync(`${outgoing}/inbox`).sort()) {
        await client.publish(`bare.${other}`, readFileSync(`${outgoing}/inbox/${file}`), { msgID: file });
        renameSync(`${outgoing}/inbox/${file}`, `${outgoing}/archive/${file}`);
      }
    });
  });

  const messages = await (await client.consumers.get("bare", name)).consume({ max_messages: 200 });
  console.log("Linked");
  for await (const message of messages) {
    const { body } = message.json<{ body: string }>();
    bareSend(incoming, body, INDEXES[body.split(" ")[0] as string]);
    message.ack();
  }
}
