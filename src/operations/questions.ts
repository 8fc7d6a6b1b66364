import { isWithRun } from "../bus/mailbox.ts";
import type { Message } from "../bus/message.ts";
import { unreadAsks } from "../bus/open-asks.ts";
import type { Context } from "./operation.ts";
import { clip, page } from "./paging.ts";

/** A question interrupts one wait of its recipient. Were it to end every wait, a caller that put it off could never block. */
const shownQuestions = new Set<string>();

/** Asks to the caller that should end its wait, so that two agents that wait on each other do not deadlock. */
export function newQuestions(context: Context): Message[] {
  if (context.face !== "mcp") return [];
  const [bus, { name }] = [context.bus(), context.me()];
  const asks = unreadAsks(bus, name, (id) => !shownQuestions.has(id) && !isWithRun(bus, name, `${id}.json`));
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
