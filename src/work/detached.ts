// A `work` that an agent starts outlives that agent's turn and session, and reports to it in one message.
import { compose } from "../bus/mail/message.ts";
import { store as storeMessage } from "../bus/mail/send.ts";
import { ensurePerson, findParticipant, hasLeft } from "../bus/participants/participants.ts";
import { openBus } from "../config/which-bus.ts";
import { newToken, removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { BusError, explain } from "../errors.ts";
import { keepTrying } from "../runs/keep-trying.ts";
import { spawnBackground } from "../runs/spawn-internal.ts";
import { readStored, type Store } from "../runs/store.ts";
import { pathOf } from "../system/files.ts";
import { shorten } from "../text.ts";
import { keepStartingWakes, startDueWakes } from "../wake/due.ts";
import { asQuotation } from "./command.ts";
import { WorkLoop } from "./loop.ts";
import { isAllDone, type WorkOrder } from "./order.ts";
import { standBy } from "./standby.ts";
import { summarise } from "./summary.ts";

const MOST_FAILURES_TOLD = 10;

const orderPath = ({ dir }: Store, token: string): string => pathOf(dir, "work", "orders", token);

export function startDetached(store: Store, order: WorkOrder): void {
  const token = newToken();
  replaceUnflushed(store, orderPath(store, token), JSON.stringify(order));
  if (spawnBackground("work", store, token).pid !== undefined) return;
  removeFile(orderPath(store, token));
  throw new BusError(
    "work_refused",
    "agent-bus could not start itself. If it was moved or removed, restart this session.",
  );
}

export async function runDetached(store: Store, token: string): Promise<void> {
  const order = readStored<WorkOrder>(orderPath(store, token));
  removeFile(orderPath(store, token));
  if (!order) return;
  const failures: string[] = [];
  let loop: WorkLoop | undefined;
  try {
    loop = new WorkLoop(openBus(order.root), store, order, ({ kind, task, text }) => {
      if (kind === "failed") failures.push(`${task} failed:\n${asQuotation(shorten(text, 1_500))}`);
    });
    loop.standby.reportDeathTo(order);
    keepStartingWakes(() => loop?.bus);
    const result = await loop.run();
    const [headline, ...rest] = summarise(result);
    const { branch, done, failed, waiting } = result;
    const body = [headline, ...failures.slice(0, MOST_FAILURES_TOLD), rest.join("\n")].join("\n\n");
    const subject = `The work is ${isAllDone(result) ? "done" : "stuck"}: ${shorten(headline, 200)}`;
    await report(store, order, subject, body, { work: { branch, done, failed, waiting } });
  } catch (error) {
    await report(store, order, "The work is stuck", explain(error).message, { notice: "failed" });
  }
  loop?.standby.dismiss();
}

export async function runStandby(store: Store): Promise<void> {
  const reportTo = standBy(store);
  const body = "Its process was killed. Nothing is lost: start the same work again, and it goes on.";
  if (reportTo) await report(store, reportTo, "The work is stuck: it was killed", body, {});
}

async function report(
  store: Store,
  { root, starter, hops }: Pick<WorkOrder, "root" | "starter" | "hops">,
  subject: string,
  body: string,
  meta: object,
): Promise<void> {
  const bus = openBus(root);
  // With a status it counts as a result, to which a woken starter owes no reply.
  const draft = { subject, body, meta: { ...meta, status: "completed", hops: hops || undefined } };
  // A starter that was a run has ended by now, and reads nothing more.
  const to = findParticipant(bus, starter) && !hasLeft(bus, starter) ? starter : ensurePerson(bus);
  const message = compose({ kind: "announce", from: "work", to: { direct: to } }, draft);
  await keepTrying({ source: "work", bus: root, who: starter, needs: [store.dir, bus.disk.dir] }, () =>
    storeMessage(bus, message),
  );
  await startDueWakes(bus);
}
