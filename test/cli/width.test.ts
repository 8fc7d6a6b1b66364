import { expect, test } from "bun:test";
import { helpFor } from "../../src/faces/cli/help.ts";
import { table } from "../../src/operations/text/table.ts";

test("help breaks between words to fit the terminal, and loses none", async () => {
  for (const verb of ["", "send", "relay"]) {
    const [narrow, whole] = [await helpFor(verb, false, 80), await helpFor(verb, false, Number.POSITIVE_INFINITY)];
    expect(narrow).not.toBe(whole);
    expect(narrow.split("\n").filter((line) => line.length > 80)).toEqual([]);
    expect(narrow.split(/\s+/)).toEqual(whole.split(/\s+/));
  }
});

test("a table cuts its widest column to fit, by width on screen, and closes its colours", () => {
  const rows = [
    ["api", `\u001b[2m${"渲染".repeat(20)}\u001b[0m`, "just now"],
    ["web", "short", "1 min ago"],
  ];
  expect(table(rows, 30).split("\n")).toEqual([
    "api  \u001b[2m渲染渲染渲染…\u001b[0m   just now",
    "web  short           1 min ago",
  ]);
});
