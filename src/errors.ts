import type { ErrorCode } from "./error-codes.ts";

/** The one error that users see. `code` is stable and listed in PROTOCOL.md; `message` says what to do next. */
export class BusError extends Error {
  override readonly name = "BusError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The `ENOENT`-style code of a failed system call, or undefined for any other error. */
export function systemCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" && /^E[A-Z0-9]+$/.test(code) ? code : undefined;
}

/** Runs `action`, and gives undefined when it fails with one of the expected system codes. */
export function ignoreCodes<T>(codes: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Reads one of many files, giving the reason in place of one that cannot be used, so that it blocks no other. */
export function resultOrError<T>(read: () => T): T | Error {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && "code" in error) return error;
    throw error;
  }
}

/** For tidying and logging after the real work is done, which a failing disk must not turn into a failure. */
export function bestEffort(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!systemCode(error) && !(error instanceof BusError)) throw error;
  }
}

const NEEDS_ACCESS =
  "Check its owner and permissions; in a sandbox, allow writes to .agent-bus/ (agent-bus setup does).";
const CURES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space (agent-bus gc helps), then try again.",
  EDQUOT: "The disk quota is used up. Free some space (agent-bus gc helps), then try again.",
  EROFS: `The folder is read-only. ${NEEDS_ACCESS}`,
  EACCES: NEEDS_ACCESS,
  EPERM: NEEDS_ACCESS,
  EPIPE: "The reader of the output went away. Nothing was marked read.",
};

/** Words any failure for a person or a model: never a stack trace, always a next step. */
export function explain(error: unknown): BusError {
  if (error instanceof BusError) return error;
  const text = error instanceof Error ? error.message : String(error);
  const code = systemCode(error);
  if (code) return new BusError("io", `${text}. ${CURES[code] ?? "Check the bus with: agent-bus doctor"}`);
  return new BusError("internal", `Unexpected failure: ${text}. Check the bus with: agent-bus doctor`);
}
