import { goOnline } from "../../bus/participants/online.ts";
import { bestEffort } from "../../errors.ts";
import type { Context } from "../../operations/operation.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Shows a command's caller as online while it waits, as a server shows its own. Senders then wake no second agent. */
export async function onlineWhileWaiting<T>(context: Context, waiting: Promise<T>): Promise<T> {
  let goOffline: (() => void) | undefined;
  const die = (signal: NodeJS.Signals): void => {
    bestEffort(() => goOffline?.());
    process.kill(process.pid, signal);
  };
  // A wait that is over at once pays nothing.
  const start = setImmediate(() => {
    for (const signal of SIGNALS) process.once(signal, die);
    bestEffort(() => (goOffline = goOnline(context.bus(), context.me().name)));
  });
  try {
    return await waiting;
  } finally {
    clearImmediate(start);
    for (const signal of SIGNALS) process.off(signal, die);
    context.afterOutput(() => bestEffort(() => goOffline?.()));
  }
}
