// One sender of the stress run. Prints each message's number and recipient once its send has returned.
import { sendAnnounce } from "../../src/index.ts";
import { STDOUT, writeAll } from "../../src/system/stdio.ts";

const [root = "", name = "", first, count, ...recipients] = process.argv.slice(2);

for (let number = Number(first); number < Number(first) + Number(count); number++) {
  const to = recipients[number % recipients.length] ?? "";
  sendAnnounce(root, name, to, { subject: String(number) });
  writeAll(STDOUT, `${number} ${to}\n`);
}
