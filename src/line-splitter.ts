/** Room for a 10 MiB body in which every byte needs a six-character JSON escape. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const NEWLINE = 10;

/** Splits chunks into lines in linear time. A line past the limit is dropped as it comes, and given as undefined. */
export function lineSplitter(onLine: (line: string | undefined) => void): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let length = 0;
  return (chunk) => {
    for (let start = 0; start < chunk.length; ) {
      const found = chunk.indexOf(NEWLINE, start);
      const end = found < 0 ? chunk.length : found;
      length += end - start;
      if (length <= MAX_LINE_BYTES) parts.push(chunk.subarray(start, end));
      else parts = [];
      if (found < 0) return;
      const line = length <= MAX_LINE_BYTES ? Buffer.concat(parts).toString() : undefined;
      [parts, length, start] = [[], 0, end + 1];
      onLine(line);
    }
  };
}
