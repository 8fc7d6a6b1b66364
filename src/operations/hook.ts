import * as v from "valibot";
import { text } from "./fields.ts";
import { runHook } from "./hook-run.ts";
import { defineOperation } from "./operation.ts";

export const hook = defineOperation({
  summary: "Answer one hook of an agent host, on stdin and stdout; setup installs these",
  examples: ["hook claude"],
  // Optional, since a usage error's exit code would disturb the host.
  input: v.strictObject({ host: v.optional(text("claude, codex, gemini, codebuddy, opencode or openclaw"), "") }),
  positionals: ["host"],
  run: ({ host }, context) => runHook(host, context),
  render: () => "",
});
