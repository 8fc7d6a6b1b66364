import type { Bus } from "../bus/layout.ts";
import { isInInbox } from "../bus/mail/mailbox.ts";
import { personsAddress } from "../bus/participants/participants.ts";
import type { Config } from "../config/config.ts";
import { overBudget } from "../runs/budget.ts";
import { findStore } from "../runs/store.ts";
import { hasReachedTurnLimit, TURN_LIMIT } from "../runs/turn-limits.ts";
import { isLive } from "../sessions/presence.ts";
import { allSeats } from "../sessions/seats/seats.ts";
import { shellWord } from "../system/shell.ts";
import { bindingsOf } from "./bindings.ts";
import { readLedger } from "./ledger.ts";

/** Something that keeps agents from working until the person acts. `since` is an ISO time, and `next` a command. */
interface Obstacle {
  readonly kind: "limit" | "failed";
  readonly who: string;
  readonly text: string;
  readonly since: string;
  readonly next: string;
  readonly about: "budget" | "participant" | "wake";
}

const iso = (time: number): string => new Date(time).toISOString();

/** The budget, the sessions that mail may start no more turns in, and the wakes that a limit or a failure has stopped. */
export function limitsHit(config: Config, bus: Bus): Obstacle[] {
  const store = findStore(config.agents);
  const goOn = (name: string): string => `agent-bus send ${shellWord(name)} "Go on" --peer ${personsAddress(bus)}`;
  const over = overBudget(config, store);
  const budget: Obstacle[] = over
    ? [
        {
          kind: "limit",
          about: "budget",
          who: "budget",
          ...over,
          since: iso(over.since),
          next: "agent-bus agents usage --since 24h",
        },
      ]
    : [];
  const sessions = allSeats(bus)
    .filter((seat) => hasReachedTurnLimit(bus.root, seat) && isLive(bus, seat))
    .map(({ name, woke_at }): Obstacle => {
      return {
        kind: "limit",
        about: "participant",
        who: name,
        text: `Mail for ${name} waits: ${TURN_LIMIT}.`,
        since: iso(woke_at),
        next: goOn(name),
      };
    });
  const wakes = bindingsOf(config, bus).flatMap(({ name }): Obstacle[] => {
    const { problem, problemKind = "failed", problemAt = 0, tried } = readLedger(store, bus, name);
    if (!problem || !tried.some((id) => isInInbox(bus, name, `${id}.json`))) return [];
    return [{ kind: problemKind, about: "wake", who: name, text: problem, since: iso(problemAt), next: goOn(name) }];
  });
  return [...budget, ...sessions, ...wakes];
}
