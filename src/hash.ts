import { sha256 as digest } from "@noble/hashes/sha2.js";

/**
 * In hex, cut to `length` digits if given. Stored file names are made of it, so a caller's length must stay.
 * Not from node:crypto, which takes as long to load as a whole send.
 */
export function sha256(text: string, length?: number): string {
  return Buffer.from(digest(Buffer.from(text)))
    .toString("hex")
    .slice(0, length);
}

export function shortHash(text: string): string {
  return sha256(text, 32);
}
