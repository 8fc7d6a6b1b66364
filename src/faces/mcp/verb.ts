import * as v from "valibot";
import { BusError } from "../../errors.ts";
import { text, toggle } from "../../operations/fields.ts";
import { defineOperation } from "../../operations/operation.ts";
import { isRun } from "../../sessions/speaker.ts";
import { quote } from "../../text.ts";
import { TOOLSETS } from "./toolsets.ts";

const NAMES = Object.keys(TOOLSETS);

export const mcp = defineOperation({
  summary: "Serve the tools to an agent host over MCP, on stdin and stdout",
  examples: ["mcp", "mcp --root ~/projects/my-thing --peer api --tools bus"],
  input: v.strictObject({
    tools: v.optional(text("which sets of tools to offer", { value: "SETS" }), NAMES.join(",")),
    dsh: toggle("for the DSH plugin: speak for each of its sessions, as every call names one"),
  }),
  stays: () => true,
  async run({ tools, dsh }, { cwd, root, peer }): Promise<undefined> {
    const wanted = tools
      .toLowerCase()
      .split(",")
      .map((name) => name.trim());
    const unknown = wanted.find((name) => !NAMES.includes(name));
    if (unknown !== undefined)
      throw new BusError("invalid_input", `--tools has no set ${quote(unknown)}. The sets are: ${NAMES.join(", ")}.`);
    const [{ serve }, { ServedSession }] = await Promise.all([
      import("./server.ts"),
      import("../../sessions/served-session.ts"),
    ]);
    const toolsets = await Promise.all(
      Object.entries(TOOLSETS).flatMap(([name, load]) => (wanted.includes(name) ? load() : [])),
    );
    if (!dsh) return void (await serve(toolsets, new ServedSession({ cwd, root, peer })));
    const { DshSessions, DSH_INSTRUCTIONS } = await import("../../vendors/dsh/sessions.ts");
    const { startDueWakes } = await import("../../wake/due.ts");
    // A delegated run brings a server of its own, so the plugin only guards its edits.
    await serve(
      isRun() ? [] : [...toolsets, { tools: [], instructions: DSH_INSTRUCTIONS }],
      new DshSessions(root, startDueWakes),
    );
  },
  render: () => "",
});
