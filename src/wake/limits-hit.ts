import type { Bus } from "../bus/layout.ts";
import { isInInbox } from "../bus/mail/mailbox.ts";
import { personsAddress } from "../bus/participants/participants.ts";
import type { Config } from "../config/config.ts";
import { findStore } from "../runs/store.ts";
import { hasReachedTurnLimit, TURN_LIMIT } from "../runs/turn-limits.ts";
import { isLive } from "../sessions/presence.ts";
import { allSeats } from "../sessions/seats/seats.ts";
import { shellWord } from "../system/shell.ts";
import { configPath } from "../system/user-folders.ts";
import { bindingsOf } from "./bindings.ts";
import { readLedger } from "./ledger.ts";
import { hourlyLimit } from "./limits.ts";

/** Something that keeps agents from working until the person acts. `since` is an ISO time, and `next` a command. */
interface Obstacle {
  readonly kind: "limit" | "failed";
  readonly who: string;
  readonly text: string;
  readonly since: string;
  readonly next: string;
  readonly about: "participant" | "wake";
}

const iso = (time: number): string => new Date(time).toISOString();

/** The sessions that mail may start no more turns in, and the wakes that a limit or a failure has stopped. */
export function limitsHit(config: Config, bus: Bus): Obstacle[] {
  const store = findStore(config.agents);
  const goOn = (name: string): string => `agent-bus send ${shellWord(name)} "Go on" --peer ${personsAddress(bus)}`;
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
    const ledger = readLedger(store, bus, name);
    const { problem, problemKind = "failed", problemAt = 0, tried, held } = ledger;
    // Held mail needs only room in the budget, which is an item of its own.
    if (!problem || held || !tried.some((id) => isInInbox(bus, name, `${id}.json`))) return [];
    const isAtHourlyLimit = hourlyLimit(config, name, ledger) !== undefined;
    const text = isAtHourlyLimit
      ? `${problem}\nTo go on now, first raise wake.maxPerHour in ${configPath()}.`
      : problem;
    return [{ kind: problemKind, about: "wake", who: name, text, since: iso(problemAt), next: goOn(name) }];
  });
  return [...sessions, ...wakes];
}
