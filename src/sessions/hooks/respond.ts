import type { Bus } from "../../bus/layout.ts";
import { countUnread } from "../../bus/mail/unread.ts";
import { resetTurns, turnsInARow } from "../../runs/turn-limits.ts";
import { endDeadHolders, endSession } from "../ending.ts";
import type { Host } from "../host.ts";
import { type NewMail, takeUnnotifiedMail } from "../new-mail.ts";
import { hasEnded, isOnline } from "../presence.ts";
import { hasUntold, type Seat, updateSeat } from "../seats/seats.ts";
import { editedPaths, type HookEvent } from "./event.ts";
import { isSecondStartHook } from "./second-start.ts";
import { noteWaiting } from "./waiting.ts";

/** Loaded only when there is something to say, which is seldom. */
const notices = (): Promise<typeof import("../model-texts.ts")> => import("../model-texts.ts");

const wholeNotices = (): Promise<typeof import("../read-in-notices.ts")> => import("../read-in-notices.ts");

const RUN_TOOL = /agent.bus_+agents_/;

/** What to print for a hook of the session in `seat`, if anything. Consumes only notes that its model has seen. */
export async function respond(bus: Bus, host: Host, found: Seat, event: HookEvent): Promise<object | undefined> {
  const seat = await catchUp(bus, host, noteWaiting(bus, host, found, event), event);
  const { phase, permission = seat.permission } = event;
  const refusal = await refuse(bus, host, seat.name, event);
  if (!refusal && phase === "before-tool") await noteEditsOf(bus, host, seat, event);
  if (refusal || event.isSubagent) return refusal;
  const note = (change: Partial<Seat>): Seat => {
    // Whatever the session was rung for, it has had its turn.
    const wanted = { ...change, permission, ...(seat.ring === "accepted" && { ring: "none" as const }) };
    const isNew = Object.entries(wanted).some(([key, value]) => seat[key] !== value);
    return (isNew && updateSeat(bus, seat, () => wanted)) || seat;
  };

  switch (phase) {
    case "start": {
      if (isSecondStartHook(bus, seat, event)) return undefined;
      const started = note({
        status: seat.status === "busy" ? "busy" : "idle",
        greeted: !host.greetsAtPrompt,
        shown: [],
        whole: undefined,
      });
      return started.greeted ? greet(bus, started, event) : undefined;
    }
    case "prompt": {
      if (await isStaleRing(bus, host, seat, event.prompt)) {
        note({});
        return host.droppedPrompt;
      }
      const isPerson =
        turnsInARow(bus.root, seat) > 0 && event.prompt !== "" && !(await notices()).isOurNotice(event.prompt);
      const busy = note({ status: "busy", greeted: true, ...(isPerson && resetTurns(bus.root, seat)) });
      return seat.greeted ? showNews(bus, busy, event) : greet(bus, busy, event);
    }
    case "after-tool":
      return showNews(bus, note({ status: "busy" }), event);
    case "stop": {
      const news = await takeNews(bus, seat, "continued");
      note({ status: news ? "busy" : "idle" });
      return news && { decision: "block", reason: (await notices()).preview(bus, seat.name, news) };
    }
    case "idle": {
      // This hook is the doorbell, so it does not matter whether the host keeps its MCP server running.
      const waiting = note({ status: "idle", doorbell: "ready", ring: "none", server: undefined });
      const reason = await (await import("../doorbell/await-ring.ts")).awaitRing(bus, waiting);
      if (reason === undefined) return undefined;
      updateSeat(bus, waiting, () => ({ ring: "accepted" }));
      return { reason };
    }
    case "permission":
      return void note({ status: "busy" });
    case "notification":
      return void note(event.waitsFor ? {} : { status: "idle" });
    case "before-tool":
      note({});
      return undefined;
    default:
      note({ status: phase === "end" ? "ended" : "idle" });
      if (phase === "end") endSession(bus, seat, hasEnded);
      return undefined;
  }
}

/** Brings the seat up to date with what the model has seen, where its transcript is, and who calls our tools. */
async function catchUp(bus: Bus, host: Host, found: Seat, event: HookEvent): Promise<Seat> {
  const { phase, isSubagent, transcript, tool } = event;
  let seat = found;
  if (phase === "before-tool" && RUN_TOOL.test(tool) && !host.callerOf && isSubagent !== !!seat.subagent_called)
    seat = updateSeat(bus, seat, () => ({ subagent_called: isSubagent })) ?? seat;
  if (isSubagent) return seat;
  if (seat.whole?.length) seat = await (await wholeNotices()).markSeenNotes(bus, host, seat, phase === "stop");
  if (!host.transcriptReader || transcript === seat.transcript || (!transcript && phase !== "start")) return seat;
  return updateSeat(bus, seat, () => ({ transcript })) ?? seat;
}

/** A ring during a turn's last request is kept until after that turn, which has gone on to read the mail. */
async function isStaleRing(bus: Bus, { droppedPrompt }: Host, seat: Seat, prompt: string): Promise<boolean> {
  if (!droppedPrompt || seat.status !== "idle" || seat.rung.length === 0 || hasUntold(seat)) return false;
  return (await notices()).isOnlyRing(seat, prompt) && countUnread(bus, seat.name) === 0;
}

async function takeNews(bus: Bus, seat: Seat, way: "shown" | "continued"): Promise<NewMail | undefined> {
  const news = takeUnnotifiedMail(bus, seat, way);
  return news && (await wholeNotices()).withWholeness(bus, seat, news);
}

/** The reply that stops a tool call of `name`'s, if it must be stopped. */
export async function refuse(bus: Bus, host: Host, name: string, event: HookEvent): Promise<object | undefined> {
  if (event.phase !== "before-tool") return undefined;
  const { reasonToRefuse } = await import("./refusals.ts");
  const first = reasonToRefuse(bus, host, name, event);
  // The holder may have died. That is looked into only now, since most edits meet no hold.
  const reason = first && endDeadHolders(bus) ? reasonToRefuse(bus, host, name, event) : first;
  if (!reason) return undefined;
  return host.refusal?.(reason) ?? reply(event, { permissionDecision: "deny", permissionDecisionReason: reason });
}

async function noteEditsOf(bus: Bus, host: Host, seat: Seat, event: HookEvent): Promise<void> {
  const paths = editedPaths(host, event);
  if (paths.length > 0) (await import("../recent-edits.ts")).noteEdits(bus, seat, paths);
}

async function untold(bus: Bus, seat: Seat): Promise<string | undefined> {
  return hasUntold(seat) ? (await import("../untold.ts")).takeUntold(bus, seat) : undefined;
}

async function greet(bus: Bus, seat: Seat, event: HookEvent): Promise<object> {
  const news = await takeNews(bus, seat, "shown");
  const texts = [(await notices()).greeting(bus, seat, news), await untold(bus, seat)];
  return reply(event, { additionalContext: texts.filter(Boolean).join("\n") });
}

async function showNews(bus: Bus, seat: Seat, event: HookEvent): Promise<object | undefined> {
  const news = await takeNews(bus, seat, "shown");
  const { wanted } = seat;
  const orphaned = wanted === undefined || isOnline(bus, wanted) ? 0 : countUnread(bus, wanted);
  const other = await untold(bus, seat);
  if (!news && !other && orphaned === 0) return undefined;
  const { preview, endedSessionText } = await notices();
  if (orphaned > 0) updateSeat(bus, seat, () => ({ wanted: undefined }));
  const texts = [
    other,
    news && preview(bus, seat.name, news),
    wanted && orphaned > 0 && endedSessionText(wanted, orphaned),
  ];
  return reply(event, { additionalContext: texts.filter(Boolean).join("\n") });
}

function reply(event: HookEvent, fields: object): object {
  return { hookSpecificOutput: { hookEventName: event.name, ...fields } };
}
