import type { Harness } from "./driver.ts";

/** `--name=value`, in one word so that the value cannot be taken for a flag. Nothing when there is no value. */
export function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}

export function noteUnsupported(harness: Harness, what: string): void {
  harness.emit({ type: "status", text: `This agent cannot be given ${what}, so it runs without.` });
}
