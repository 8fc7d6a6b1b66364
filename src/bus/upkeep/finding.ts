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
export function orWell(findings: readonly Finding[], detail: string): readonly Finding[] {
  return findings.length > 0 ? findings : [{ status: "ok", detail }];
}
