import { useEffect, useState } from "preact/hooks";
import type { StoredEvent } from "../../../../runs/output.ts";
import { sleep } from "../../../../sleep.ts";
import { call, connection, type Failure, type Live, type Result } from "../api.ts";

export type Transcript = Result<"agents/transcript">;

const LOOK_MS = 250;
/** A run that prints without end must not fill the page. */
export const MOST_EVENTS = 5_000;

/** Follows a run's events. The bus's log does not have them, so this keeps its own pace, and goes on after a failure. */
export function useTranscript(id: string, start: number | undefined): Live<Transcript> {
  const [live, setLive] = useState<Live<Transcript>>({});
  useEffect(() => {
    let wanted = true;
    const follow = async (): Promise<void> => {
      let [since, events, head] = [start, [] as StoredEvent[], ""];
      while (wanted) {
        try {
          const page = await call("agents/transcript", { id, since });
          events = [...events, ...page.events].slice(-MOST_EVENTS);
          if (wanted && (page.events.length > 0 || JSON.stringify(page.run) !== head))
            setLive({ data: { ...page, events } });
          [since, head] = [page.nextIndex, JSON.stringify(page.run)];
          if (page.remaining > 0) continue;
        } catch (error) {
          head = "";
          if (connection.value !== "lost") setLive((shown) => ({ ...shown, error: error as Failure }));
        }
        await sleep(LOOK_MS);
      }
    };
    void follow();
    return () => {
      wanted = false;
    };
  }, [id, start]);
  return live;
}

/** Prose that came in pieces, as one event each. */
export function joinProse(events: readonly StoredEvent[]): StoredEvent[] {
  const joined: StoredEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    const goesOn = last?.type === event.type && (event.continues || event.type === "text");
    if (goesOn) joined[joined.length - 1] = { ...last, text: last.text + (event.continues ? "" : "\n") + event.text };
    else joined.push(event);
  }
  return joined;
}
