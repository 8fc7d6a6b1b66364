import { DamagedFile } from "../../disk/read.ts";
import { explain, resultOrError } from "../../errors.ts";

/** One line of doctor's report. */
export interface Finding {
  /** `warn`: everything works, but someone should know. `fault`: something does not work, and doctor exits 1. */
  readonly status: "ok" | "warn" | "fault";
  readonly detail: string;
  /** What a person can do about it. Where there is a `fix` and no cure, the cure is `doctor --fix`. */
  readonly cure?: string | undefined;
  /** A cure that is always safe, and deletes no message. */
  readonly fix?: (() => unknown) | undefined;
}

/** The findings, or one that says all is well. */
export function findingsOrOk(findings: readonly Finding[], detail: string): readonly Finding[] {
  return findings.length > 0 ? findings : [{ status: "ok", detail }];
}

/** Nothing when `read` works. `fix` is offered only for a damaged file, and not for a newer or forbidden one. */
export function unreadable(read: () => unknown, fix?: () => unknown): Finding[] {
  const error = resultOrError(read);
  if (!(error instanceof Error)) return [];
  if (!(error instanceof DamagedFile)) return [{ status: "fault", detail: explain(error).message }];
  const cure = `Correct it by hand${fix ? ", or set it aside with: agent-bus doctor --fix" : "."}`;
  return [{ status: "fault", detail: `${error.path} is damaged: ${error.problem}`, cure, fix }];
}
