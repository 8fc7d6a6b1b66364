import { MessagesSquare } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Shown } from "../../routes/conversation.ts";
import { act, call, type Result, useLive } from "../api.ts";
import { unreadIn, useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Empty, Problem } from "../parts/frame.tsx";
import { day, t } from "../words.ts";
import { Message } from "./message.tsx";

type Stretch = Result<"history">;

const TYPICAL_HEIGHT = 60;
const CONTINUES_MS = 5 * 60_000;

function continues(message: Shown, previous: Shown | undefined): boolean {
  if (previous?.from !== message.from || message.ask || previous.ask || message.in_reply_to) return false;
  return Date.parse(message.created_at) - Date.parse(previous.created_at) < CONTINUES_MS;
}

/** Keeps what is on screen ahead of the latest stretch, unless so much has come that the two no longer meet. */
function extend(kept: Stretch | undefined, latest: Stretch): Stretch {
  const overlap = kept?.messages.findIndex(({ id }) => id === latest.messages[0]?.id) ?? -1;
  if (!kept || overlap <= 0) return latest;
  return { messages: [...kept.messages.slice(0, overlap), ...latest.messages], earlier: kept.earlier };
}

/** Showing a person their mail is reading it. An agent's name keeps its mail, whoever looks. */
function useReading(address: string | undefined, newest: string | undefined): void {
  const overview = useOverview();
  const unread = address && overview.person ? unreadIn(overview, address) : 0;
  useEffect(() => {
    if (!address || !newest || unread === 0) return;
    let wanted = true;
    const read = async (): Promise<void> => {
      while (wanted && !document.hidden && (await act("read", { with: address, through: newest })).read > 0);
    };
    // A failure leaves the count in the sidebar, and the next change tries again.
    const attempt = (): void => void read().catch(() => {});
    attempt();
    document.addEventListener("visibilitychange", attempt);
    return () => {
      wanted = false;
      document.removeEventListener("visibilitychange", attempt);
    };
  }, [address, newest, unread]);
}

export function Timeline({ address, and, hint }: { address: string; and?: string | undefined; hint: VNode }): VNode {
  const { me } = useOverview();
  const { data, error } = useLive("history", { with: address, and });
  const kept = useRef<Stretch>(undefined);
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const attempt = useAttempt();
  if (data) kept.current = extend(kept.current, data);
  const { messages: all = [], earlier } = kept.current ?? {};
  // The first frame has only what fills the window, and the rest follows out of sight.
  const [isPainted, setPainted] = useState(false);
  useEffect(() => setPainted(!!data), [!data]);
  const messages = isPainted ? all : all.slice(-Math.ceil(innerHeight / TYPICAL_HEIGHT));
  const newest = messages.at(-1);

  useReading(
    and ? undefined : address,
    data?.messages
      .map(({ id }) => id)
      .sort()
      .at(-1),
  );
  useEffect(() => {
    if (newest?.from === me) scroller.current?.scrollTo({ top: 0 });
  }, [newest?.id]);

  const loadEarlier = async (): Promise<void> => {
    const older = await call("history", { with: address, and, before: earlier });
    if (kept.current && kept.current.earlier === earlier)
      kept.current = { messages: [...older.messages, ...kept.current.messages], earlier: older.earlier };
    redraw({});
  };

  if (error) return <Problem error={error} />;
  if (data && messages.length === 0 && earlier === undefined)
    return (
      <Empty icon={MessagesSquare} title={t("No messages yet")}>
        {hint}
      </Empty>
    );
  const byId = new Map(messages.map((message) => [message.id, message]));
  const lastOwn = messages.findLast(({ from }) => from === me);
  return (
    // A reversed column starts at its end and stays there as messages come, with no script to move it.
    <div class="timeline" ref={scroller}>
      <div role="log">
        {earlier !== undefined && (
          <button type="button" class="earlier" onClick={() => attempt.run(loadEarlier)}>
            {t("Earlier messages")}
          </button>
        )}
        {attempt.problem}
        {messages.map((message, index) => {
          const previous = messages[index - 1];
          const newDay = !previous || day(previous.created_at) !== day(message.created_at);
          return (
            <Fragment key={message.id}>
              {newDay && <div class="day">{day(message.created_at)}</div>}
              <Message
                message={message}
                within="room"
                continued={!newDay && continues(message, previous)}
                parent={byId.get(message.in_reply_to ?? "")}
                receipt={message === lastOwn || message === newest}
              />
            </Fragment>
          );
        })}
      </div>
    </div>
  );
}
