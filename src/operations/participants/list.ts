import * as v from "valibot";
import type { State } from "../../bus/participants/state.ts";
import { isRemote } from "../../bus/sites/sites.ts";
import type { Activity } from "../../sessions/activity.ts";
import { type Participant, readRoster } from "../../sessions/roster.ts";
import { oneLine, shorten } from "../../text.ts";
import { renderGroups } from "../groups/group.ts";
import { renderHolds } from "../holds/holds.ts";
import { defineOperation } from "../operation.ts";
import { table } from "../text/table.ts";
import { age, next, type View } from "../text/view.ts";
import { itemText } from "./item-text.ts";

const HOLDS_SHOWN = 10;

export function paintActivity(activity: Activity, view: View): string {
  return (activity === "working" ? view.good : activity === "waiting for you" ? view.warn : view.dim)(activity);
}

/** What it waits for, or else what it says of itself, with its phase where the activity does not tell that. */
function describeWork({ phase, now, blockers, activity, waiting }: Participant & State): string {
  if (waiting) return waiting.text;
  const isTold = phase === "idle" || (phase === "working" && activity !== "gone" && activity !== "asleep");
  const reasons = phase === "blocked" && blockers.map(itemText).join("; ");
  return [!isTold && phase, now, reasons].filter(Boolean).join(": ");
}

function row(participant: Participant, view: View): string[] {
  const name = `${participant.online ? view.good("●") : view.dim("○")} ${view.name(participant.name)}`;
  const waiting = isRemote(participant.name) ? "unsent" : "unread";
  const unread = participant.unread > 0 ? view.warn(`${participant.unread} ${waiting}`) : "";
  if ("problem" in participant) return [name, view.bad("damaged"), "see: agent-bus doctor", unread, ""];
  const { role, activity, updated_at } = participant;
  const doing = describeWork(participant);
  const summary = doing ? shorten(oneLine(doing), 60) : view.dim(shorten(oneLine(role), 60) || "—");
  const session = [participant.session?.host, !participant.waiting && participant.session?.status]
    .filter(Boolean)
    .join(" ");
  const away = participant.linked === false && participant.seen_at && `site last seen ${age(participant.seen_at)}`;
  return [
    name,
    activity ? paintActivity(activity, view) : "",
    summary,
    unread,
    view.dim([age(participant.waiting?.since ?? updated_at), session, away].filter(Boolean).join(" · ")),
  ];
}

export const list = defineOperation({
  summary: "Show who is on the bus and what they are doing, and the groups",
  examples: ["list", "list --json"],
  input: v.strictObject({}),
  run: (_, context) => readRoster(context.bus()),
  *render({ participants, groups, holds, problems = [] }, view) {
    yield participants.length > 0
      ? table(
          participants.map((each) => row(each, view)),
          view.columns(),
        )
      : next(view, "Nobody is here yet. To join", "join NAME");
    for (const { name, unread, session } of participants)
      if (unread > 0 && session?.cannot_wake) yield view.warn(`! Mail for ${name} waits: ${session.cannot_wake}.`);
    if (groups.length > 0) yield `\n${renderGroups(groups, view)}`;
    if (holds.length > 0) yield `\n${view.bold("Held")}\n${renderHolds(holds.slice(0, HOLDS_SHOWN), view)}`;
    if (holds.length > HOLDS_SHOWN) yield next(view, `${holds.length - HOLDS_SHOWN} more`, "holds");
    for (const problem of problems) yield view.warn(`! ${oneLine(problem)}`);
  },
});
