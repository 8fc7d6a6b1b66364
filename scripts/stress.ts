// npm run stress [-- --messages N --wakes N]: real processes pass mail and wake each other while they are killed. 0 skips a part.
import { parseArgs } from "node:util";
import { BINARY, compile } from "./compile.ts";
import { stressMail } from "./stress/mail.ts";
import type { StressResult } from "./stress/result.ts";
import { stressWakes } from "./stress/wakes.ts";

const { values } = parseArgs({
  options: { messages: { type: "string", default: "100000" }, wakes: { type: "string", default: "2000" } },
});
for (const [flag, value] of Object.entries(values))
  if (!/^\d+$/.test(value)) throw new Error(`--${flag} must be a whole number, not ${value}`);

function report({ figures, faults, details, folder }: StressResult): void {
  if (process.stderr.isTTY) process.stderr.write("\r\u001b[K");
  for (const [label, figure] of Object.entries({ ...figures, ...faults })) console.log(`${label.padEnd(44)}${figure}`);
  for (const detail of details.slice(0, 5)) console.error(detail);
  if (!Object.values(faults).some(Boolean)) return;
  console.error(`The files are kept in ${folder}`);
  process.exitCode = 1;
}

compile("src/main.ts", BINARY);
if (Number(values.messages) > 0) report(await stressMail(Number(values.messages)));
if (Number(values.wakes) > 0) {
  if (process.platform === "linux") report(await stressWakes([BINARY], Number(values.wakes)));
  else console.log("The run with wakes finds its processes in /proc, so it needs Linux.");
}
