import * as v from "valibot";
import { wakeDue } from "../agents/wake/due.ts";
import { environmentName, isRun } from "../bus/identity.ts";
import type { Bus } from "../bus/layout.ts";
import { findParticipant } from "../bus/participants.ts";
import { liveSeat } from "../bus/presence.ts";
import { findBus } from "../bus/root.ts";
import { type Seat, seatOfSession } from "../bus/seats.ts";
import { decodeText, parseJson } from "../disk/text.ts";
import { type HookEvent, readEvent } from "../hosts/event.ts";
import { respond } from "../hosts/hook.ts";
import type { Host } from "../hosts/host.ts";
import { findHost } from "../hosts/table.ts";
import { readUpTo, STDIN, STDOUT, writeAll } from "../stdio.ts";
import { text } from "./fields.ts";
import { type Context, defineOperation } from "./operation.ts";

const MAX_INPUT_BYTES = 64 * 1024 * 1024;
const CLOSING_BRACE = 0x7d;

export const hook = defineOperation({
  summary: "Answer one hook of an agent host, on stdin and stdout; setup installs these",
  examples: ["hook claude"],
  // Optional, since a usage error's exit code would disturb the host.
  input: v.strictObject({ host: v.optional(text("claude, codex, gemini, codebuddy, opencode or openclaw"), "") }),
  positionals: ["host"],
  run: ({ host }, context) => runHook(host, context),
  render: () => "",
});

async function runHook(id: string, context: Context): Promise<undefined> {
  try {
    const host = findHost(id);
    const event = host && readEvent(host, readInput());
    const reply = event && (await answer(host, event, context));
    if (reply) writeAll(STDOUT, `${JSON.stringify(reply)}\n`);
  } catch {
    // No fault of ours may stop the host. The mail stays unread, and doctor tells what is wrong.
  }
}

async function answer(host: Host, event: HookEvent, context: Context): Promise<object | undefined> {
  const peer = context.peer ?? (isRun() ? environmentName() : undefined);
  if (peer === undefined && isRun()) return undefined;
  // The agent may have changed folder since it started, even to another bus.
  for (const folder of [process.env[host.projectVariable ?? ""], event.cwd ?? context.cwd]) {
    const bus = folder ? findBus(context.root, folder) : undefined;
    if (!folder || !bus) continue;
    const seat = await seatFor(bus, host, event, folder, peer);
    // The mail of a sleeper may have come from this session's sandbox, which hooks run outside of.
    if (event.moment !== "before-tool") await wakeDue(bus);
    return seat && respond(bus, host, seat, event);
  }
  return undefined;
}

async function seatFor(
  bus: Bus,
  host: Host,
  event: HookEvent,
  folder: string,
  peer?: string,
): Promise<Seat | undefined> {
  const { session, moment, follows } = event;
  const name = peer === undefined ? undefined : findParticipant(bus, peer);
  const known = peer === undefined ? seatOfSession(bus, session) : name ? liveSeat(bus, name) : undefined;
  if (moment === "end" || (known && known.status !== "ended" && moment !== "start")) return known;
  // A subagent is not a session. It needs a name only to be refused a tool.
  if (event.isSubagent && (known || moment !== "before-tool")) return known;
  const [{ takeSeat }, { describeArrival }] = await Promise.all([
    import("../bus/seats-taking.ts"),
    import("../hosts/arrival.ts"),
  ]);
  return takeSeat(bus, { ...describeArrival(host, folder, peer), session, follows });
}

/** Stops at the end of the JSON document, since a host may leave the pipe open. */
function readInput(): unknown {
  let input: unknown;
  readUpTo(STDIN, MAX_INPUT_BYTES, (bytes) => {
    if (bytes.subarray(-8).includes(CLOSING_BRACE)) input = parseJson(decodeText(bytes));
    return input !== undefined;
  });
  return input;
}
