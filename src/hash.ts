import { createHash } from "node:crypto";

/** In hex, cut to `length` digits if given. Stored file names are made of it, so a caller's length must stay. */
export function sha256(text: string, length?: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}
