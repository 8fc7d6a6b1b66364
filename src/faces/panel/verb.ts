import * as v from "valibot";
import { count, text, toggle } from "../../operations/fields.ts";
import { defineOperation } from "../../operations/operation.ts";

const LOOPBACK_ORIGIN = /^https?:\/\/(127\.0\.0\.1|localhost)(:\d{1,5})?\/?$/;

export const ui = defineOperation({
  summary: "Open the panel: a chat with your agents in the browser",
  examples: ["ui", "ui --peer ada --port 4100 --no-open"],
  input: v.strictObject({
    port: v.optional(v.pipe(count("the port on 127.0.0.1; a free one by default", 0), v.maxValue(65_535))),
    no_open: toggle("only print the link"),
    embed: v.optional(
      v.pipe(
        text("let pages of this loopback origin show the panel in a frame", { value: "ORIGIN" }),
        v.regex(LOOPBACK_ORIGIN, "must be a loopback origin such as http://127.0.0.1:3080"),
      ),
    ),
    attach: toggle("for a parent program: read its member candidates on stdin, and stop when that closes"),
  }),
  stays: () => true,
  async run({ port = 0, no_open, embed, attach = false }, context): Promise<undefined> {
    const { servePanel } = await import("./serve.ts");
    await servePanel({ port, open: !no_open && !attach, embedder: embed?.replace(/\/$/, ""), attach }, context);
  },
  render: () => "",
});
