import * as v from "valibot";
import type { Bus } from "../../bus/layout.ts";
import { findParticipant } from "../../bus/participants/participants.ts";
import { isPersonFlagged } from "../../bus/participants/person-flag.ts";
import { findBus } from "../../config/which-bus.ts";
import { decodeText, parseJson } from "../../disk/text.ts";
import { type HookEvent, readEvent } from "../../sessions/hooks/event.ts";
import { respond } from "../../sessions/hooks/respond.ts";
import type { Host } from "../../sessions/host.ts";
import { hasEnded, liveSeat } from "../../sessions/presence.ts";
import { type Seat, seatOfSession } from "../../sessions/seats/seats.ts";
import { fixedName, isRun } from "../../sessions/speaker.ts";
import { readUpTo, STDIN, STDOUT, writeAll } from "../../system/stdio.ts";
import { HOST_IDS, loadHost } from "../../vendors/table.ts";
import { startDueWakes } from "../../wake/due.ts";
import { text } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";

const MAX_INPUT_BYTES = 64 * 1024 * 1024;
const CLOSING_BRACE = 0x7d;

export const hook = defineOperation({
  summary: "Answer one hook of an agent host, on stdin and stdout; setup installs these",
  examples: ["hook claude"],
  // Optional, since a usage error's exit code would disturb the host.
  input: v.strictObject({ host: v.optional(text(`one of ${HOST_IDS.join(", ")}`), "") }),
  positionals: ["host"],
  stays: () => true,
  run: ({ host }, context) => runHook(host, context),
  render: () => "",
});

async function runHook(id: string, context: Context): Promise<undefined> {
  try {
    const host = await loadHost(id);
    const event = host && readEvent(host, readInput());
    const reply = event && (await answer(host, event, context));
    if (reply) writeAll(STDOUT, `${JSON.stringify(host.translateReply?.({ ...reply }) ?? reply)}\n`);
  } catch (error) {
    // No fault of ours may stop the host. The mail stays unread.
    (await import("../../config/failure-log.ts")).logFailure(`${id} hook`, error);
  }
}

async function answer(host: Host, event: HookEvent, context: Context): Promise<object | undefined> {
  const peer = fixedName(context.peer);
  if (peer === undefined && isRun()) return undefined;
  // The agent may have changed folder since it started, even to another bus.
  for (const folder of [process.env[host.projectVariable ?? ""], event.cwd ?? context.cwd]) {
    const bus = folder ? findBus(context.root, folder) : undefined;
    if (!folder || !bus) continue;
    const seat = await seatFor(bus, host, event, folder, peer);
    // The mail of a sleeper may have come from this session's sandbox, which hooks run outside of.
    if (event.phase !== "before-tool") await startDueWakes(bus);
    const reply = seat && (await respond(bus, host, seat, event));
    // A session that waits for its person runs no later hook to give the notice.
    if (isPersonFlagged(bus)) await startDueWakes(bus);
    return reply;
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
  const { session, phase, follows } = event;
  const name = peer === undefined ? undefined : findParticipant(bus, peer);
  const known = peer === undefined ? seatOfSession(bus, session) : name ? liveSeat(bus, name) : undefined;
  // Copilot CLI's extension is not the host's own process, so a seat taken for it would be a second one.
  if (phase === "idle" && host.oneSeatPer) return known;
  if (phase === "end" || (known && !hasEnded(known) && phase !== "start")) return known;
  // A subagent is not a session. It needs a name only to be refused a tool.
  if (event.isSubagent && (known || phase !== "before-tool")) return known;
  const [{ takeSeat }, { describeThisSession }] = await Promise.all([
    import("../../sessions/seats/assign.ts"),
    import("../../sessions/seats/this-session.ts"),
  ]);
  return takeSeat(bus, { ...describeThisSession(host, folder, peer), session, follows });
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
