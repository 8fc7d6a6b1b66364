import { expect, test } from "bun:test";
import { ensureParticipant, sendAnnounce } from "../../src/index.ts";
import { newBus } from "../support/bus.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const together = (count, start) => Promise.all(times(count, (index) => start(index).done));
const subjectsIn = (results) => results.flatMap(({ json }) => json.messages.map(({ subject }) => subject));

test("8 readers share 20 messages", async () => {
  const { root, api } = newBus("web", "api");
  const sent = times(20, (index) => sendAnnounce(root, "web", "api", { subject: `m${index}` }).subject);
  expect(subjectsIn(await together(8, () => api.start("recv", "--json"))).sort()).toEqual(sent.sort());
});

test("10 readers fight for 1 message", async () => {
  const { web, api } = newBus("web", "api");
  web("send", "api", "-s", "Only one");
  expect(subjectsIn(await together(10, () => api.start("recv", "--json")))).toEqual(["Only one"]);
});

test("200 sends in a burst arrive in order", () => {
  const { root, api } = newBus("web", "api");
  const sent = times(200, (index) => sendAnnounce(root, "web", "api", { subject: `m${index}` }).subject);
  expect(api.subjects()).toEqual(sent);
});

test("20 members added at once are all kept", async () => {
  const { root, top } = newBus();
  const names = times(20, (index) => ensureParticipant(root, `p${index}`).name);
  top("group", "create", "team");
  await together(20, (index) => top.start("group", "add", "team", names[index]));
  expect(top("group", "show", "team").members).toEqual(names.sort());
});

test("6 state fields set at once are all kept", async () => {
  const { web } = newBus("web");
  const fields = ["now", "role", "produces", "consumes", "wants", "blockers"];
  await together(6, (index) => web.start("state", `--${fields[index]}`, "set"));
  const state = web("state");
  expect(fields.map((field) => String(state[field]))).toEqual(times(6, () => "set"));
});

test("of 8 answers at once, one counts", async () => {
  const { web, api } = newBus("web", "api");
  const { id } = web("ask", "api", "-s", "Which?");
  const results = await together(8, (index) => api.start("answer", id, "-s", `a${index}`, "--json"));
  const winners = results.filter(({ status }) => status === 0);
  expect(winners).toHaveLength(1);
  expect(results.filter(({ status }) => status === 1).map(({ error }) => error.code)).toEqual(
    times(7, () => "already_answered"),
  );
  expect(web.subjects()).toEqual([winners[0].json.subject]);
});
