const NEWLINE = 10;

/**
 * Splits chunks into lines in linear time. A line is given as undefined as soon as it passes the limit, and is
 * dropped. Call the result with no chunk when the stream ends, for a last line that has no newline.
 */
export function lineSplitter(maxBytes: number, onLine: (line: string | undefined) => void): (chunk?: Buffer) => void {
  let parts: Buffer[] = [];
  let length = 0;
  return (chunk = Buffer.from(length > 0 ? "\n" : "")) => {
    for (let start = 0; start < chunk.length; ) {
      const found = chunk.indexOf(NEWLINE, start);
      const end = found < 0 ? chunk.length : found;
      const before = length;
      length += end - start;
      if (length > maxBytes) {
        parts = [];
        if (before <= maxBytes) onLine(undefined);
      } else if (found < 0) parts.push(chunk.subarray(start));
      else if (before === 0) onLine(chunk.toString("utf8", start, end));
      else onLine(Buffer.concat([...parts.splice(0), chunk.subarray(start, end)]).toString());
      if (found < 0) return;
      [length, start] = [0, end + 1];
    }
  };
}
