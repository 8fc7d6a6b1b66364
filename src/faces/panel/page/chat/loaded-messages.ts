import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, type Failure, type Result, useLive } from "../api.ts";

export type Stretch = Result<"history">;
export interface Room {
  with: string;
  and: string | undefined;
}

/** How many numbers `history` gives at a time. */
export const PAGE = 30;

/** Both as one, with `fresh` in place of what `kept` has of the same numbers. Undefined when there is a gap between. */
function joined(kept: Stretch, fresh: Stretch): Stretch | undefined {
  if (fresh.low > kept.high + 1 || fresh.high < kept.low - 1) return undefined;
  const { low, earlier } = fresh.low <= kept.low ? fresh : kept;
  const messages = [
    ...kept.messages.filter(({ number }) => number < fresh.low),
    ...fresh.messages,
    ...kept.messages.filter(({ number }) => number > fresh.high),
  ];
  return { messages, low, high: Math.max(kept.high, fresh.high), earlier };
}

/** No message is lower than this, in pixels. */
const LEAST_HEIGHT = 20;

/** The numbers that may be on screen and that the newest page does not have. */
function olderInView(
  kept: Stretch,
  newest: Stretch,
  inView = kept.high,
): { before: number; count: number } | undefined {
  const low = Math.max(kept.low, inView - Math.min(400, Math.ceil(innerHeight / LEAST_HEIGHT)) - 10);
  const before = Math.min(inView + 1, newest.low);
  return before > low ? { before, count: before - low } : undefined;
}

interface Loaded {
  stretch: Stretch | undefined;
  error: Failure | undefined;
  /** The conversation goes on after the stretch. */
  hasLater: boolean;
  /** The message to start at is no longer in the conversation's history. */
  isStartMissing: boolean;
  /** Adds the page of numbers below `before`. */
  load(before: number): Promise<void>;
  jumpToNewest(): void;
}

/**
 * One unbroken stretch of a conversation, which starts around the message `startAt`, or at the end.
 * The newest page stays current, and so does a window full of messages that ends at the number `inView`.
 */
export function useLoadedMessages(room: Room, startAt: string | undefined, inView: number | undefined): Loaded {
  const kept = useRef<Stretch>(undefined);
  const seen = useRef(new WeakSet<Stretch>());
  const [start, setStart] = useState<"looking" | "found" | "missing">(startAt ? "looking" : "found");
  const [, redraw] = useState({});
  const { data: newest, error } = useLive("history", room);
  const older = kept.current && newest && olderInView(kept.current, newest, inView);
  const { data: visible } = useLive("history", older && { ...room, ...older });

  useLayoutEffect(() => {
    if (!startAt) return;
    const find = async (): Promise<void> => {
      const { number } = await call("locate", { ...room, id: startAt });
      if (number !== undefined) kept.current = await call("history", { ...room, before: number + PAGE - 5 });
      setStart(number === undefined ? "missing" : "found");
    };
    find().catch(() => setStart("missing"));
  }, []);

  const meetsNewest = (): boolean => !!kept.current && !!newest && kept.current.high >= newest.low - 1;
  // Someone who is at the end stays there, however much comes at once.
  const wasFollowing = useRef(!startAt);
  for (const fresh of start === "looking" ? [] : [visible, newest]) {
    if (!fresh || seen.current.has(fresh)) continue;
    const mayReplace = fresh === newest && (!kept.current || (wasFollowing.current && inView === undefined));
    const next = (kept.current && joined(kept.current, fresh)) ?? (mayReplace ? fresh : undefined);
    if (!next) continue;
    seen.current.add(fresh);
    kept.current = next;
  }
  wasFollowing.current = meetsNewest();

  return {
    stretch: start === "looking" ? undefined : kept.current,
    error,
    hasLater: !!kept.current && !!newest && !meetsNewest(),
    isStartMissing: start === "missing",
    async load(before) {
      const page = await call("history", { ...room, before });
      kept.current = kept.current && (joined(kept.current, page) ?? kept.current);
      redraw({});
    },
    jumpToNewest() {
      kept.current = newest;
      redraw({});
    },
  };
}
