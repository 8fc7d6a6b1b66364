import { expect, test } from "bun:test";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../src/bus/mail/ids.ts";
import { COMMAND, environment, newBus } from "../support/bus.ts";

const MIB = 1024 * 1024;
const onLinux = test.if(process.platform === "linux");

/** A child's peak memory starts at its parent's, so a small process stands between this large one and the command. */
const METER = `
  const { resourceUsage } = Bun.spawnSync(JSON.parse(process.env.COMMAND), { stdio: ["inherit", "inherit", 1] });
  console.error(resourceUsage.maxRSS);`;

/** Runs a command, and adds the most memory that it used. */
function measure({ cwd }, args, stdin = "ignore") {
  const env = environment({ COMMAND: JSON.stringify([...COMMAND, "--json", ...args]) });
  const { stdout, stderr } = Bun.spawnSync([process.execPath, "-e", METER], { cwd, env, stdin });
  return { json: JSON.parse(String(stdout)), mib: Number(String(stderr)) / MIB };
}

test("each limit lets its last value through and refuses the next", () => {
  const { web } = newBus("web");
  expect(web("group", "create", "字".repeat(63)).name).toHaveLength(63);
  expect(web.fails("group", "create", "字".repeat(64)).code).toBe("invalid_name");
  web("send", "web", "-s", "😀".repeat(1_000));
  expect(web.fails("send", "web", "-s", "x".repeat(1_001)).code).toBe("too_large");
  const sendBody = ["send", "web", "-s", "Large", "--body-file", "body"];
  writeFileSync(join(web.cwd, "body"), "\0".repeat(10 * MIB + 1));
  expect(web.fails(...sendBody).code).toBe("too_large");
  // The worst case: every byte takes six in JSON.
  truncateSync(join(web.cwd, "body"), 10 * MIB);
  web(...sendBody);
  expect(web("recv").messages.map(({ body }) => body.length)).toEqual([0, 10 * MIB]);
});

test("the longest names work in the script that takes most bytes", () => {
  const { top } = newBus();
  const name = "𠮷".repeat(63);
  top("join", name);
  top("group", "create", name);
  top("group", "add", name, name);
  top("state", "--now", "testing");
  top("board", name, "-m", "Fits");
  top("answer", top("ask", name, "-s", "Fits?").id, "-s", "Yes");
  expect(top.subjects()).toEqual(["Yes"]);
});

onLinux("an endless body is refused in bounded memory", () => {
  const { web } = newBus("web");
  for (const result of [
    measure(web, ["send", "web", "-s", "x", "-b", "-"], Bun.file("/dev/zero")),
    measure(web, ["send", "web", "-s", "x", "--body-file", "/dev/zero"]),
  ]) {
    expect(result.json.error.code).toBe("too_large");
    expect(result.mib).toBeLessThan(128);
  }
});

onLinux("a delivered file is hashed in less memory than it takes", () => {
  const { web } = newBus("web");
  writeFileSync(join(web.cwd, "large"), "");
  truncateSync(join(web.cwd, "large"), 256 * MIB);
  const [sent, read] = [measure(web, ["deliver", "web", "--file", "large"]), measure(web, ["recv"])];
  expect(read.json.messages[0].artifact).toMatchObject({ bytes: 256 * MIB, status: "ok" });
  expect(Math.max(sent.mib, read.mib)).toBeLessThan(128);
});

onLinux("a backlog is read in order, in less memory than it takes", () => {
  const { web, path } = newBus("web");
  const message = { ...web("send", "web", "-s", "first"), body: "x".repeat(64 * 1024) };
  const ids = Array.from({ length: 2_500 }, () => newId());
  for (const id of ids)
    writeFileSync(path("participants", "web", "inbox", `${id}.json`), JSON.stringify({ ...message, id }));
  const { json, mib } = measure(web, ["recv"]);
  expect(json.messages.slice(1).map(({ id }) => id)).toEqual(ids);
  expect(mib).toBeLessThan(128);
});
