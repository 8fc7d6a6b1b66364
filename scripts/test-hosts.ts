// npm run test:hosts [-- HOST…]: installs the real agent CLIs, and runs test/real/ against them.
import { HOSTS, type Host, install } from "../test/real/support/install.ts";
import { BINARY, compile } from "./compile.ts";
import { finish, runSuite, testFiles } from "./suite.ts";

/** These programs are not ours, and start slowly on a busy machine. A test that needed its second try is shown so. */
const FLAGS = ["--timeout=300000", "--retry=1"];

const named = process.argv.slice(2);
const unknown = named.find((name) => !HOSTS.includes(name as Host));
if (unknown) {
  console.error(`No host "${unknown}". Choose from: ${HOSTS.join(", ")}`);
  process.exit(1);
}
const hosts = named.length > 0 ? (named as Host[]) : HOSTS;

for (const host of hosts) await install(host);
compile("src/main.ts", BINARY);
const env = { AGENT_BUS_TEST_HOSTS: hosts.join(",") };
finish([runSuite(`Real hosts: ${hosts.join(", ")}`, [...FLAGS, ...testFiles("real")], undefined, env)]);
