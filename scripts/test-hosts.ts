// Runs test/real/ against the real agent CLIs: npm run test:hosts [-- HOST…]
import { spawnSync } from "node:child_process";
import { HOSTS, type Host, install } from "../test/real/support/install.ts";

const TEST_TIMEOUT_MS = 300_000;

const named = process.argv.slice(2);
const unknown = named.find((name) => !HOSTS.includes(name as Host));
if (unknown) {
  console.error(`No host "${unknown}". Choose from: ${HOSTS.join(", ")}`);
  process.exit(1);
}
const hosts = named.length > 0 ? (named as Host[]) : HOSTS;

function bun(...args: string[]): void {
  const env = { ...process.env, AGENT_BUS_TEST_HOSTS: hosts.join(",") };
  const { status } = spawnSync(process.execPath, args, { stdio: "inherit", env });
  if (status !== 0) process.exit(status ?? 1);
}

for (const host of hosts) await install(host);
bun("scripts/build.ts");
bun("test", "--timeout", String(TEST_TIMEOUT_MS), "./test/real/");
