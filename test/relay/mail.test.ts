import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { collect, sendAnnounce } from "../../src/index.ts";
import { removeOrphans } from "../../src/relay/orphans.ts";
import { environment, PROJECT, run, until } from "../support/bus.ts";
import { connect } from "../support/mcp.ts";
import { introduce, NATS_SERVER, natsServer, newSite, next } from "./sites.ts";

function twoSites(server) {
  const [laptop, ci] = [newSite(server, "laptop", "web"), newSite(server, "ci", "api")];
  introduce(laptop, ci);
  return { laptop, ci };
}

describe.if(!!NATS_SERVER)("mail between sites", () => {
  test("an ask crosses, is pending at both ends, and its answer ends the wait", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    await Promise.all([laptop.link(), ci.link()]);
    const asking = laptop.web.start("ask", "API@CI", "-s", "Green?", "-b", "On main", "--wait", "60s", "--json");
    const [ask] = await next(ci.api);
    expect(ask).toMatchObject({ kind: "ask", from: "web@laptop", to: { direct: "api" }, body: "On main" });
    expect(ci.api("pending").to_me).toMatchObject([{ id: ask.id }]);
    expect(laptop.web("pending").from_me).toMatchObject([{ id: ask.id }]);
    expect(ci.api("answer", ask.id, "-s", "Yes").delivery).toContain("passing it to laptop");
    expect((await asking.done).json.answer).toMatchObject({ from: "api@ci", subject: "Yes", in_reply_to: ask.id });
    expect(ci.api.fails("answer", ask.id, "-s", "No").code).toBe("already_answered");
    expect([laptop.web("pending").from_me, laptop.web.subjects()]).toEqual([[], []]);
    await until(async () => (await server.kept()) === 0);
  });

  test("a relay on Deno exchanges mail and files with one that is not", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    laptop.web("deliver", "api@ci", "--file", "../bus.json");
    ci.api("deliver", "web@laptop", "--file", "../bus.json");
    laptop.once();
    const deno = join(PROJECT, "node_modules", "deno", process.platform === "win32" ? "deno.exe" : "deno");
    const source = ["run", "--quiet", "--allow-all", "--no-lock", join(PROJECT, "src", "main.ts")];
    execFileSync(deno, [...source, "relay", "--once", "--server", server.url, "--as", "ci"], {
      cwd: ci.root,
      env: environment(),
    });
    laptop.once();
    for (const reader of [laptop.web, ci.api])
      expect(reader("recv").messages).toMatchObject([{ artifact: { status: "ok" } }]);
  });

  test("two agents ask and answer over MCP, and each sees that the other is online", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    await Promise.all([laptop.link(), ci.link()]);
    await using web = await connect(laptop.web.cwd);
    await using api = await connect(ci.api.cwd);
    const asking = web.call("ask", { to: "api@ci", subject: "Green?" });
    const { messages } = await api.call("recv", { wait_s: 50 });
    await api.call("answer", { request_id: messages[0].id, subject: "Yes" });
    expect((await asking).answer).toMatchObject({ from: "api@ci", subject: "Yes" });
    await until(() => laptop.top("list").participants.find(({ name }) => name === "api@ci").online);
  });

  test("list shows a remote state with its age, and whether its site is still in touch", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    await Promise.all([laptop.link(), ci.link()]);
    const { updated_at } = ci.api("state", "--phase", "working", "--now", "Testing");
    const api = () => laptop.top("list").participants.find(({ name }) => name === "api@ci");
    await until(() => api().now === "Testing" && api().linked);
    expect(laptop.top("state", "api@ci")).toMatchObject({ phase: "working", updated_at });
    ci.api("leave");
    await until(() => !api());
    expect(laptop.web.fails("send", "api@ci", "-s", "Hi").code).toBe("participant_left");
    ci.api("join", "api");
    ci.api("state", "--phase", "working", "--now", "Testing");
    await until(() => api()?.phase === "working");
    ci.relay.kill("SIGTERM");
    expect((await ci.relay.done).status).toBe(0);
    await until(() => !api().linked);
    expect(laptop.top.run("list").stdout).toMatch(/api@ci +gone +working: Testing .*site last seen/);
    expect(laptop.web("send", "api@ci", "-s", "Hi").delivery).toContain("waits until ci links again");
  });

  test("with the relay or the server down, a send waits on disk and says so", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    expect(laptop.web("send", "api@ci", "-s", "One").delivery).toContain(
      "on this disk, since the relay is not running",
    );
    expect(laptop.top("doctor").checks).toContainEqual(expect.objectContaining({ name: "relay", status: "warn" }));
    await server.kill();
    expect(laptop.tryOnce().error.code).toBe("relay_unreachable");
    const relay = laptop.launch();
    await until(() => relay.output().includes("Cannot reach"));
    expect(laptop.web("send", "api@ci", "-s", "Two").delivery).toContain("on this disk, since the relay cannot reach");
    expect(laptop.top.run("list").stdout).toContain("2 unsent");
    await server.start();
    await ci.link();
    expect((await next(ci.api, 2)).map(({ subject }) => subject)).toEqual(["One", "Two"]);
  });

  test("nobody speaks, reads or leaves under a remote name, and forwarding is not reading", async () => {
    await using server = await natsServer();
    const { laptop } = twoSites(server);
    const { id } = laptop.web("send", "api@ci", "-s", "Hi");
    for (const args of [["recv"], ["send", "web", "-s", "Forged"], ["state", "--now", "Forged"]])
      expect(laptop.top.fails("--peer", "api@ci", ...args).code).toBe("remote_name");
    expect(laptop.web.fails("leave", "api@ci").code).toBe("remote_name");
    expect(laptop.top.fails("join", "api@ci").code).toBe("invalid_name");
    expect(() => collect(laptop.root, "api@ci")).toThrow("another site");
    expect(laptop.web.fails("send", "api", "-s", "Hi").message).toContain('Did you mean "api@ci"');
    expect(laptop.web("send", "web@laptop", "-s", "Note").to).toEqual({ direct: "web" });
    expect(laptop.once().sent).toBe(1);
    expect(laptop.web("show", id).read_by).toEqual([]);
  });

  test("a group passes mail among three sites, and only its own site changes it", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web", "dev");
    const [ci, box] = [newSite(server, "ci", "api"), newSite(server, "构建.1", "Öps")];
    introduce(laptop, ci, box);
    ci.top("group", "create", "team");
    ci.top("group", "add", "team", "api@ci", "web@laptop", "dev@laptop", "öps@构建.1");
    expect(ci.api("send", "#team", "-s", "From home").delivery).toContain("other sites it stays on this disk");
    await Promise.all([laptop.link(), ci.link(), box.link()]);
    for (const member of [laptop.web, laptop.dev, box.Öps])
      expect(await next(member)).toMatchObject([{ from: "api@ci", to: { group: "team@ci" }, subject: "From home" }]);
    await until(() => laptop.top("group", "ls").groups.length > 0);
    expect(laptop.top("group", "show", "team@ci").members).toEqual(["api@ci", "dev", "web", "Öps@构建.1"]);
    laptop.web("send", "#team@ci", "-s", "From away");
    expect(await next(ci.api)).toMatchObject([{ from: "web@laptop", to: { group: "team" } }]);
    expect(await next(box.Öps)).toMatchObject([{ from: "web@laptop", to: { group: "team@ci" } }]);
    expect(await next(laptop.dev)).toMatchObject([{ from: "web", to: { group: "team@ci" } }]);
    await until(async () => (await server.kept()) === 0);
    expect(laptop.web.subjects()).toEqual([]);
    expect(laptop.top("search", "From away").messages).toHaveLength(1);
    for (const args of [
      ["group", "rm", "team@ci", "dev"],
      ["group", "delete", "team@ci"],
      ["board", "team@ci"],
    ])
      expect(laptop.web.fails(...args).code).toBe("remote_name");
    for (const site of [laptop, ci, box]) expect(site.top("doctor").checks.filter(({ ok }) => !ok)).toEqual([]);
    expect(laptop.top("gc", "--older-than", "0").problems).toBeUndefined();
    ci.top("group", "delete", "team");
    await until(() => laptop.top("group", "ls").groups.length === 0);
  });

  test("a post from someone who was just removed is kept, and its sender is told once", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    ci.top("group", "create", "team");
    ci.top("group", "add", "team", "api", "web@laptop");
    introduce(ci, laptop);
    const { id } = laptop.web("send", "#team@ci", "-s", "Late");
    ci.top("group", "rm", "team", "web@laptop");
    for (const site of [laptop, ci, ci, laptop]) site.once();
    expect(ci.api.subjects()).toEqual([]);
    expect(laptop.web("recv").messages).toMatchObject([{ subject: "Not delivered to #team: Late", in_reply_to: id }]);
    ci.top("group", "add", "team", "web@laptop");
    ci.once();
    expect(ci.api.subjects()).toEqual(["Late"]);
  });

  test("a body larger than the server's payload limit arrives whole, and in its turn", async () => {
    await using server = await natsServer("max_payload: 8192");
    const { laptop, ci } = twoSites(server);
    const bodies = ["small", "界\u0000".repeat(2_500_000), "x".repeat(7_300), "x".repeat(8_000), "last"];
    for (const body of bodies) sendAnnounce(laptop.root, "web", "api@ci", { subject: "Log", body });
    ci.api("state", "--now", "Long", "--wants", "x".repeat(20_000));
    for (const site of [laptop, ci, laptop]) expect(site.once().problems).toEqual([]);
    expect(ci.api("recv").messages.map(({ body }, index) => body === bodies[index])).toEqual(bodies.map(() => true));
    expect(laptop.top("state", "api@ci").now).toBe("Long");
  });

  test("a delivered file lands inside the receiving bus as it was when sent, and leaves the server once read", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    const [path, bytes] = [join(laptop.root, "my report.tar.gz"), randomBytes(3_000_000)];
    writeFileSync(path, bytes);
    laptop.web("deliver", "api@ci", "--file", path);
    writeFileSync(path, "");
    laptop.web("deliver", "api@ci", "--file", path);
    truncateSync(path, 100 * 1024 * 1024 + 1);
    expect(laptop.web.fails("deliver", "api@ci", "--file", path).code).toBe("too_large");
    rmSync(path);
    for (const site of [laptop, ci]) expect(site.once().problems).toEqual([]);
    const [{ id, artifact }, empty] = ci.api("recv").messages;
    expect(artifact).toMatchObject({ path: `.agent-bus/files/${id}/laptop/my_report.tar.gz`, status: "ok" });
    expect(readFileSync(join(ci.root, artifact.path)).equals(bytes)).toBe(true);
    expect(empty.artifact).toMatchObject({ bytes: 0, status: "ok" });
    expect(readdirSync(laptop.path("relay", "outgoing"))).toEqual([]);
    ci.once();
    // All that is left is a note that each object was deleted.
    expect([await server.kept(), await server.kept("OBJ_agent-bus-shop")]).toEqual([0, 2]);
    expect(existsSync(join(ci.root, artifact.path))).toBe(true);
  });

  test("what a cut-off upload left on the server is removed in time, and an unread file is not", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    for (const subject of ["Read", "Unread"]) laptop.web("deliver", "api@ci", "--file", "../bus.json", "-s", subject);
    for (const site of [laptop, ci]) site.once();
    ci.api("recv", "--limit", "1");
    await server.client((manager) => manager.jetstream().publish("$O.agent-bus-shop.C.cut-off", "Half"));
    ci.once();
    expect(await server.kept("OBJ_agent-bus-shop")).toBe(4);
    await server.client((manager) => removeOrphans({ manager, stream: "agent-bus-shop" }, 0));
    expect(await server.kept("OBJ_agent-bus-shop")).toBe(2);
    const fresh = newSite(server, "ci", "api");
    fresh.once();
    expect(fresh.api("recv").messages).toMatchObject([{ subject: "Unread", artifact: { status: "ok" } }]);
  });

  test("a runner that loses its disk gets its unread mail again, once it has joined, and no other", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    writeFileSync(join(laptop.root, "input.txt"), "Data");
    laptop.web("send", "api@ci", "-s", "Read");
    const ask = laptop.web("ask", "api@ci", "-s", "Unread");
    laptop.web("deliver", "api@ci", "--file", "../input.txt");
    for (const site of [laptop, ci]) site.once();
    expect(ci.api.subjects("--limit", "1")).toEqual(["Read"]);
    expect(ci.once()).toMatchObject({ sent: 0, received: 0 });

    const fresh = newSite(server, "ci");
    expect(fresh.once().problems.join()).toContain("agent-bus join api");
    await fresh.link();
    fresh.top("join", "api");
    expect(await next(fresh.top, 2)).toMatchObject([{ id: ask.id }, { artifact: { status: "ok" } }]);
    fresh.top("answer", ask.id, "-s", "Done");
    await laptop.link();
    expect(laptop.web("wait", ask.id).answer.subject).toBe("Done");
  });

  test("gc keeps a read message until the server knows, so that it does not come twice", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    ci.top("join", "idle");
    introduce(ci, laptop);
    laptop.web("send", "idle@ci", "-s", "Never read, which must not keep the next");
    laptop.web("send", "api@ci", "-s", "Once");
    for (const site of [laptop, ci]) site.once();
    expect(ci.api.subjects()).toEqual(["Once"]);
    expect(ci.top("gc", "--older-than", "0").removed.messages).toBe(0);
    ci.once();
    expect(ci.api.subjects()).toEqual([]);
    expect(ci.top("gc", "--older-than", "0").removed.messages).toBe(1);
  });

  test("unrelated buses on one server do not mix, though their sites and participants share names", async () => {
    await using server = await natsServer();
    const { laptop, ci } = twoSites(server);
    const other = newSite(server, "ci", "api");
    await other.link("--bus", "shop.2");
    laptop.web("send", "api@ci", "-s", "Ours");
    for (const site of [laptop, ci]) site.once();
    expect([ci.api.subjects(), other.api.subjects()]).toEqual([["Ours"], []]);
    expect(other.top("list").participants.map(({ name }) => name)).toEqual(["api"]);
    const renamed = run(ci.root, ["relay", "--json", "--once", "--server", server.url, "--as", "box"]);
    expect(renamed.error.code).toBe("site_changed");
  });
});
