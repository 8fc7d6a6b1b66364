import { expect, test } from "bun:test";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { ROUTES } from "../../src/faces/panel/routes.ts";
import { newBus, run, scratch, until } from "../support/bus.ts";
import { click, inBrowser, newHome, newPage, sees, startPanel, tidyUp, withTeam } from "./support.ts";

tidyUp();

/** Another site on this machine, which records what is asked of it. */
async function otherSite() {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.setHeader("Content-Type", "text/html").end("<body></body>");
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { requests, origin: `http://127.0.0.1:${server.address().port}` };
}

test("every data route needs the token, the panel's own Host and its own Origin", async () => {
  const bus = newBus();
  const { post, authorization, origin } = await startPanel(bus);
  for (const route of Object.keys(ROUTES)) {
    expect((await post(route, {}, {})).status).toBe(401);
    expect((await post(route, {}, { authorization: `${authorization.slice(0, -1)}!` })).status).toBe(401);
    for (const headers of [{ origin: "http://127.0.0.1:1" }, { origin: "null" }, { host: "other.test" }])
      expect((await post(route, {}, { authorization, ...headers })).status).toBe(403);
  }
  expect((await post("overview", {}, { authorization, origin })).status).toBe(200);
  const page = await fetch(origin);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(await page.text()).not.toContain(authorization.slice(7));
});

test("bad input gets a clear error, and the panel goes on", async () => {
  const bus = newBus("web");
  const { call } = await startPanel(bus);
  expect((await call("send", { to: "webb", subject: "x" })).error.message).toContain('Did you mean "web"?');
  expect((await call("send", "text")).error.code).toBe("invalid_input");
  expect((await call("history", { with: "#../.." })).error.code).toBe("unknown_group");
  expect((await call("send", { to: "web", subject: "x", body: "x".repeat(21 * 2 ** 20) })).error.code).toBe(
    "too_large",
  );
  expect((await call("overview")).me).toBe("me");
});

inBrowser("a page without the token shows nothing of the bus, and another site cannot use or frame it", async () => {
  const bus = newBus("web");
  const [panel, site, page] = await Promise.all([startPanel(bus), otherSite(), newPage()]);
  await page.goto(panel.origin);
  await sees(page, "This link is incomplete or old");
  expect(await page.content()).not.toContain("my-thing");

  await page.goto(site.origin);
  const attempt = ({ origin, authorization }) =>
    fetch(`${origin}/api/send`, { method: "POST", headers: { authorization }, body: '{"to":"web","subject":"x"}' });
  await expect(page.evaluate(attempt, { origin: panel.origin, authorization: panel.authorization })).rejects.toThrow();
  expect(bus.web.subjects()).toEqual([]);
  const refusal = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
  await page.setContent(`<iframe src="${panel.url}"></iframe>`);
  await refusal;
});

inBrowser("hostile text stays text, loads nothing and does not stall the page", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  const [panel, site] = await Promise.all([startPanel(bus), otherSite()]);
  const markup = `<img src="${site.origin}/a" onerror="document.title='run'"><script>document.title='run'</script>`;
  const bodies = [
    markup,
    `inline ${markup}`,
    `![picture](${site.origin}/b) [one](javascript:void(0)) [two](data:text/html,x) <javascript:void(0)> [three](/open/x)`,
    "gnp.\u202eexe",
    ...[">", "- ", "*a ", "[", "[a](", "`a``", "_*"].map((unit) => unit.repeat(10_000)),
  ];
  for (const body of bodies) bus.web("send", "#team", "-s", markup, "-b", body);
  bus.web("state", "--now", markup, "--role", markup);
  bus.web("board", "team", "-m", markup);
  bus.top("group", "create", "team", "--purpose", markup);

  const page = await panel.open("group/team");
  await sees(page, "Image: picture");
  await sees(page, "gnp.\\u202eexe");
  expect(
    await page.locator(".markdown a").evaluateAll((links) => links.filter(({ protocol }) => protocol !== "http:")),
  ).toEqual([]);
  expect(await page.getByRole("link", { name: /^(one|two|three)$/ }).count()).toBe(0);
  for (const view of ["group/team", "group/team/board", "people"]) {
    await page.goto(`${panel.url}#/${view}`);
    await sees(page.locator(view === "group/team" ? ".markdown" : ".card"), markup);
    expect(await page.locator("main :is(img, script)").count()).toBe(0);
  }
  expect(await page.title()).not.toBe("run");
  expect(site.requests).toEqual([]);
});

inBrowser("a parent frames the panel, offers members, and ends it by closing stdin", async () => {
  const bus = newBus("web");
  withTeam(bus, "web");
  const site = await otherSite();
  const panel = await startPanel(bus, { args: ["--attach", "--embed", site.origin, "--peer", "me"] });
  const offer = (name) => `${JSON.stringify({ candidates: [{ name, kind: "session", title: "Fix the login" }] })}\n`;
  panel.child.stdin.write(offer("sess-1") + offer("not a name"));
  await until(() => panel.lines()[1]?.error);

  const page = await newPage();
  await page.goto(site.origin);
  await page.setContent(`<iframe width="400" height="600" src="${panel.url}&bare#/group/team"></iframe>`);
  const frame = page.frameLocator("iframe");
  await frame.getByTitle("Add members").click();
  await sees(frame, "Fix the login");
  await click(frame, "Add sess-1");
  expect(await until(() => panel.lines()[2])).toEqual({ added: { name: "sess-1", group: "team" } });
  expect(bus.top("group", "show", "team").members).toEqual(["sess-1", "web"]);
  panel.child.stdin.end();
  expect((await panel.child.done).status).toBe(0);
});

test("the person never takes the name of the agent whose folder or login it shares", async () => {
  const bus = newBus("web");
  const options = { args: ["--no-open"], cwd: bus.web.cwd, env: { USER: "web", AGENT_BUS_PEER: "web" } };
  expect((await startPanel(bus, options)).name).toBe("user");
  expect(bus.web("whoami").name).toBe("web");
  expect(bus.top("list").participants[0]).toMatchObject({ name: "user", role: "person", online: true });
});

test("the browser is started with a link that works once, and never with the token", async () => {
  const browser = join(scratch(), "browser");
  writeFileSync(browser, '#!/bin/sh\necho "$1" >"$0.tmp"; mv "$0.tmp" "$0.link"\n', { mode: 0o755 });
  const panel = await startPanel(newBus(), { args: [], env: { BROWSER: browser } });
  await until(() => existsSync(`${browser}.link`));
  const link = readFileSync(`${browser}.link`, "utf8").trim();
  expect(link).not.toContain(panel.authorization.slice(7));
  expect((await fetch(link)).url).toBe(panel.url);
  expect((await fetch(link)).url).toBe(`${panel.origin}/`);
});

test("a port in use, an origin off this machine and a missing bus are refused", async () => {
  const bus = newBus();
  const { port } = new URL((await otherSite()).origin);
  expect(bus.top.fails("ui", "--no-open", "--port", port).code).toBe("port_taken");
  expect(bus.top.fails("ui", "--no-open", "--embed", "https://example.com").message).toContain("loopback origin");
  expect(run(scratch(), ["ui", "--no-open", "--json"]).error.code).toBe("no_bus");
});

test("a panel that an agent's session started does nothing that only the person may", async () => {
  const bus = newBus("web");
  bus.top("join", "ada", "--role", "person");
  const env = { ...newHome(bus, {}).env, CLAUDE_CODE_SESSION_ID: "one" };
  const { call } = await startPanel(bus, { args: ["--no-open"], env, cwd: bus.web.cwd });
  const tries = {
    resume: {},
    "agents/approve": { id: "run-1a2b3c4d" },
    "settings/set": { field: "deniedCwd", value: null },
    board: { message: "Ship it", from: "ada" },
  };
  for (const [route, input] of Object.entries(tries))
    expect([route, (await call(route, input)).error?.code]).toEqual([route, "not_allowed"]);
  expect((await call("board", { message: "Mine" })).entries).toMatchObject([{ from: "web" }]);
});
