import { createHash } from "node:crypto";

// macOS kills an executable whose pages do not match the hashes in its signature, and Bun has shipped such builds.

const MACH_O_64 = 0xfeedfacf;
const HEADER_BYTES = 32;
const LC_CODE_SIGNATURE = 0x1d;
const CODE_DIRECTORY = 0xfade0c02;
const HASHES: Record<number, string> = { 1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384" };

/** Checks every page of a macOS executable against its signature, and gives their number. Throws what is wrong. */
export function verifyPageHashes(file: Buffer): number {
  const { start, length } = findSignature(file);
  if (start + length !== file.length) throw new Error("The signature is not the end of the file.");
  // The signature is a list of blobs. Unlike the rest of the file, it is big-endian.
  const blobs = Array.from({ length: file.readUInt32BE(start + 8) }, (_, index) =>
    file.subarray(start + file.readUInt32BE(start + 16 + 8 * index)),
  );
  const directories = blobs.filter((blob) => blob.readUInt32BE(0) === CODE_DIRECTORY);
  if (directories.length === 0) throw new Error("The signature has no page hashes.");
  return Math.max(...directories.map((directory) => verifyDirectory(file.subarray(0, start), directory)));
}

function findSignature(file: Buffer): { start: number; length: number } {
  if (file.readUInt32LE(0) !== MACH_O_64) throw new Error("This is not a macOS executable.");
  for (let left = file.readUInt32LE(16), at = HEADER_BYTES; left > 0; left--, at += file.readUInt32LE(at + 4))
    if (file.readUInt32LE(at) === LC_CODE_SIGNATURE)
      return { start: file.readUInt32LE(at + 8), length: file.readUInt32LE(at + 12) };
  throw new Error("The executable is not signed.");
}

function verifyDirectory(code: Buffer, directory: Buffer): number {
  const [firstHash, pages, covered] = [
    directory.readUInt32BE(16),
    directory.readUInt32BE(28),
    directory.readUInt32BE(32),
  ];
  const [hashBytes, algorithm] = [directory.readUInt8(36), HASHES[directory.readUInt8(37)] ?? "unknown"];
  const pageBytes = 2 ** directory.readUInt8(39);
  if (covered !== code.length || pages !== Math.ceil(covered / pageBytes))
    throw new Error("The signature does not cover all that comes before it.");
  for (let page = 0; page < pages; page++) {
    const actual = createHash(algorithm).update(code.subarray(page * pageBytes, (page + 1) * pageBytes));
    const signed = directory.subarray(firstHash + page * hashBytes, firstHash + (page + 1) * hashBytes);
    if (!actual.digest().subarray(0, hashBytes).equals(signed))
      throw new Error(`Page ${page} does not match its hash.`);
  }
  return pages;
}
