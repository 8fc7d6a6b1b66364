import { describe, expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, scratch, shell } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";

const ANSWERED = "20251018T010647Z-d35bb8ca";

function copied() {
  const root = scratch();
  cpSync(join(PROJECT, "test", "fixtures", "original-bus"), root, { recursive: true });
  return root;
}

function cloned() {
  const [origin, root] = [copied(), scratch()];
  commitAll(origin);
  git(root, "clone", "-q", "-c", "core.autocrlf=true", origin, ".");
  return root;
}

function openedThenCopied() {
  const [origin, root] = [copied(), scratch()];
  shell(origin)("list");
  cpSync(origin, root, { recursive: true });
  return root;
}

describe.each([
  ["a copy", copied],
  ["a git checkout with CRLF", cloned],
  ["a copy made after we opened it", openedThenCopied],
])("the original's bus, as %s", (_, make) => {
  test("opens whole", () => {
    const bus = shell(make());
    expect(bus.subjects()).toEqual(["B3 staging is down", "B4 render farm online", "Migration finished"]);
    expect(bus.subjects()).toEqual([]);
    expect(bus.subjects("--peer", "api")).toHaveLength(2);
    const render = bus("recv", "--peer", "render");
    expect([render.messages.length, render.expired.length]).toEqual([5, 1]);
    expect(bus("board", "pipeline").entries.map(({ from }) => from)).toEqual(["api", "web", "render"]);
    expect(bus("log", "--limit", "100").events[0].at).toStartWith("2025-10-18T");
    expect(bus("pending").to_me).toMatchObject([{ subject: "Which browsers do we support?" }]);
    expect(bus.fails("answer", ANSWERED, "-s", "Again", "--peer", "api").code).toBe("already_answered");
    bus("send", "#pipeline", "-s", "B5");
    expect(bus.subjects("--peer", "render")).toEqual(["B5"]);
    expect(bus("doctor").ok).toBe(true);
  });
});

test("gc on the original's bus keeps what is unread and the open ask", () => {
  const bus = shell(copied());
  expect(bus("gc").removed).toMatchObject({ messages: 3, logs: 1 });
  expect(["web", "api", "render"].map((name) => bus.subjects("--peer", name).length)).toEqual([3, 2, 5]);
  expect(bus("gc").removed.broadcasts).toBe(4);
  expect(bus.subjects()).toEqual([]);
  bus("answer", bus("pending").to_me[0].id, "-s", "All of them");
  expect(bus.subjects("--peer", "api")).toEqual(["All of them"]);
});
