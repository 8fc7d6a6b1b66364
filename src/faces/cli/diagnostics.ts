import { createConsola } from "consola/core";
import { type BusError, bestEffort } from "../../errors.ts";
import { createView } from "../../operations/text/view.ts";
import { STDERR, writeAll } from "../../system/stdio.ts";
import { printable } from "../../text.ts";
import { usesColour } from "./output.ts";

const view = createView(usesColour(STDERR));

/** Always stderr, since stdout may be JSON or a protocol. */
const diagnostics = createConsola({
  reporters: [
    { log: ({ args }) => bestEffort(() => writeAll(STDERR, `${view.bad("✗")} ${printable(args.join(" "))}\n`)) },
  ],
});

export function reportError({ code, message }: BusError, json: boolean): void {
  if (json) bestEffort(() => writeAll(STDERR, `${JSON.stringify({ error: { code, message } })}\n`));
  else diagnostics.error(message);
}
