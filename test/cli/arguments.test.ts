import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { wordsAfter } from "../../src/faces/cli/verbs.ts";
import { newBus } from "../support/bus.ts";

test("the word after a flag is its value, whatever it looks like", () => {
  const { web, api } = newBus("web", "api");
  const bodies = ["- item", "--help", "--no-verify", "--json", "--", "a=b"];
  for (const body of bodies) expect(web.run("send", "api", "-s", "x", "-b", body).stdout).toStartWith("✓");
  expect(api("recv").messages.map(({ body }) => body)).toEqual(bodies);
});

test("bad input gets exit 1 and the next step, and changes nothing", () => {
  const { web, api } = newBus("web", "api", "qa");
  writeFileSync(join(web.cwd, "binary"), Buffer.from([0xc3, 0x28]));
  for (const [args, hint] of [
    [["send", "api", "-s", "x", "--body-fle", "x"], 'Did you mean "--body-file"?'],
    [["send", "api", "-s", "two", "words"], "quotes"],
    [["send", "api", "-s"], "needs a value"],
    [["send", "api", "-s", "a", "-s", "b"], "twice"],
    [["send", "api", "-s", " "], "blank"],
    [["send", "api", "-s", "x".repeat(1001)], "1,000"],
    [["send", "api", "-s", "x", "-b", "y", "--body-file", "binary"], "not both"],
    [["send", "api", "-s", "x", "--body-file", "missing"], "no such file"],
    [["send", "api", "-s", "x", "--body-file", "binary"], "UTF-8"],
    [["send"], "'#team'"],
    [["sned", "api"], 'Did you mean "send"?'],
    [["group", "craete", "x"], 'Did you mean "group create"?'],
    [["ask", "api", "-s", "x", "--ttl", "5"], "24h"],
    [["ask", "api", "-s", "x", "--wait", "soon"], "90s"],
    [["recv", "--limit", "0"], "whole number"],
    [["send", "api", "-m", "x"], "The flags are: --subject (-s), --body (-b)"],
    [["search", "-1 day"], "Put -- before"],
    [["board", "team", "hello"], "--message"],
    [["recv", "api"], "--peer"],
    [["reply"], 'Did you mean "answer"?'],
    [["group", "team"], '"group team". After group comes one of: ls, create'],
    [["state", "--phase", "busy"], 'must be "idle" or "working"'],
    [["state", "working"], "state --phase working"],
    [["ui", "--port", "99999"], "at most 65535"],
    [["answer", web("ask", "qa", "-s", "x").id, "-s", "x"], "your own ask"],
    [["constructor"], "Unknown command"],
  ]) {
    const { status, stdout, stderr } = web.run(...args);
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toContain(hint);
    expect(stderr.trim().split("\n")).toHaveLength(1);
  }
  expect(api.subjects()).toEqual([]);
});

test("global flags work before and after the other arguments", () => {
  const { root, top } = newBus("web");
  expect(top.run("--root", root, "group", "--peer", "web", "create", "team", "--json").json.name).toBe("team");
  expect(top.run("--version").stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test("help is plain off a terminal", () => {
  const { top } = newBus();
  expect(top.run("help", "send").stdout).toMatchSnapshot();
  expect(top.run().stdout).toContain("recv");
});

test("one word after the recipient or the id is the subject, unless -s gives that", () => {
  const { web, api } = newBus("web", "api");
  expect(web("send", "api", "the schema changed", "-b", "See db/")).toMatchObject({
    subject: "the schema changed",
    body: "See db/",
  });
  const { id } = web("ask", "api", "Which port?");
  expect(api("answer", id, "8080")).toMatchObject({ subject: "8080", in_reply_to: id });
  expect(web.run("send", "api", "the", "schema").stderr).toContain("Put quotes around the subject");
  expect(web.run("send", "api", "extra", "-s", "Subject").stderr).toContain('Unexpected argument "extra"');
  expect(api.subjects()).toEqual(["the schema changed"]);
});

test("the help lists every verb once, under its job", () => {
  const { stdout } = newBus().top.run("--help");
  const listed = [...stdout.matchAll(/^ +([a-z]+) {4}\S/gm)].map(([, verb]) => verb);
  expect(listed.sort()).toEqual(wordsAfter("").sort());
  expect(stdout).toMatch(/^TALK\n +send /m);
});
