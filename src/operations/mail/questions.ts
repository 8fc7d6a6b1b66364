import { isSeenByRun } from "../../bus/mail/mailbox.ts";
import type { Message } from "../../bus/mail/message.ts";
import { unreadAsks } from "../../bus/mail/open-asks.ts";
import type { Context } from "../operation.ts";
import { clip, page } from "../text/paging.ts";

/** A question interrupts one wait of its recipient. Were it to end every wait, a caller that put it off could never block. */
const shownQuestions = new Set<string>();

/** Asks to the caller that should end its wait, so that two agents that wait on each other do not deadlock. */
export function newQuestions(context: Context): Message[] {
  if (!context.waitEndsOn.includes("ask")) return [];
  const [bus, me] = [context.bus(), context.me()];
  const asks = unreadAsks(bus, me.name, (id) => !shownQuestions.has(id) && !isSeenByRun(bus, me, `${id}.json`));
  const room = context.pageSize && context.pageSize / 2;
  const { items } = page(
    asks.map((ask) => clip(ask, room)),
    room,
  );
  if (items.length > 0)
    context.afterOutput((written) => {
      if (written === "all") for (const { id } of items) shownQuestions.add(id);
    });
  return items;
}
