import * as v from "valibot";
import { decideApproval } from "../../runs/approvals.ts";
import { shorten } from "../../text.ts";
import { text } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { openRuns, requireMay } from "./caller.ts";
import { runId } from "./results.ts";

const request = v.optional(text("only if this is still the request that waits", { value: "ID" }));

export const approve = defineOperation({
  summary: "Let a run do what it is waiting for, once",
  examples: ["agents approve run-1a2b3c4d"],
  input: v.strictObject({ id: runId, request }),
  positionals: ["id"],
  run({ id, request }, context) {
    requireMay(context, "approve");
    const { next: _, ...approval } = decideApproval(openRuns().store, id, request, { approved: true });
    return { ...approval, approved: true };
  },
  render: ({ sessionId, text }, view) => `${view.good("✓")} Approved for ${view.bold(sessionId)}: ${text}`,
});

export const deny = defineOperation({
  summary: "Refuse what a run is waiting for, and let it go on without",
  examples: ['agents deny run-1a2b3c4d -m "Use the staging database"'],
  input: v.strictObject({
    id: runId,
    message: v.optional(text("why, for the agent", { short: "m", value: "TEXT" })),
    request,
  }),
  positionals: ["id"],
  run({ id, message, request }) {
    const decision = { approved: false, reason: message && shorten(message, 2_000) };
    const { next: _, ...approval } = decideApproval(openRuns().store, id, request, decision);
    return { ...approval, ...decision };
  },
  render: ({ sessionId, text }, view) => `Denied for ${view.bold(sessionId)}: ${text}`,
});
