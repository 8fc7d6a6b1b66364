import { withoutSecrets } from "../../config/secrets.ts";
import { explain } from "../../errors.ts";
import { shorten } from "../../text.ts";
import type { Descriptor } from "../descriptors.ts";
import type { Outcome } from "../drivers/driver.ts";
import { causeIn, resetTimeIn } from "../failure.ts";
import type { Ending } from "../run.ts";

export type Verdict = Pick<Ending, "status" | "error" | "cause" | "resetsAt" | "cancelledBy">;

/** How a turn ends when its driver reports this outcome. */
export function verdictOf(outcome: Outcome, { id, name = id, login, command }: Descriptor): Verdict {
  if (outcome.error === undefined) return { status: "completed" };
  // A CLI may print the key that was rejected, and the error goes on to other agents.
  const said = withoutSecrets(outcome.error.trim(), command.env);
  const error = shorten(said, 2_000) || "The agent failed and gave no reason.";
  const otherwise = outcome.cannotResume ? "cannot_resume" : outcome.crashed ? "crash" : "other";
  const cause = outcome.cause ?? causeIn(error) ?? otherwise;
  if (cause === "usage_limit")
    return { status: "failed", error, cause, resetsAt: outcome.resetsAt ?? resetTimeIn(error) };
  const howToLogIn = login ?? `run ${command.executable} in a terminal and sign in`;
  return {
    status: "failed",
    error: cause === "login" ? `${error}\nTo log in to ${name}, ${howToLogIn}.` : error,
    cause,
  };
}

/** How a turn ends when our own code throws. */
export function verdictOfError(thrown: unknown): Verdict {
  const { code, message } = explain(thrown);
  const couldNotStart = code === "agent_unavailable" || code === "run_refused";
  return { status: "failed", error: message, cause: couldNotStart ? "cannot_start" : "other" };
}
