import { ArrowDown, MessagesSquare } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Shown } from "../../routes/shown.ts";
import { act } from "../api.ts";
import { unreadIn, useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Empty, Problem } from "../parts/frame.tsx";
import { openThread } from "../place.ts";
import { day, t } from "../words.ts";
import { sending } from "./drafts.ts";
import { PAGE, useLoadedMessages } from "./loaded-messages.ts";
import { Message } from "./message.tsx";

/** More is loaded when the view comes this close to either end, in pixels. */
const NEAR = 200;
const TYPICAL_HEIGHT = 60;
const CONTINUES_MS = 5 * 60_000;

function continues(message: Shown, previous: Shown | undefined): boolean {
  if (previous?.from !== message.from || message.ask || previous.ask || message.in_reply_to) return false;
  return Date.parse(message.created_at) - Date.parse(previous.created_at) < CONTINUES_MS;
}

/** Showing a person their mail is reading it. An agent's name keeps its mail, whoever looks. */
function useReading(address: string | undefined, newest: string | undefined): void {
  const overview = useOverview();
  const unread = address && overview.person ? (unreadIn(overview, address)?.count ?? 0) : 0;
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

interface TimelineProps {
  address: string;
  and?: string | undefined;
  /** The id of the message to show and mark. Without one, it starts at the first unread message, or at the end. */
  at: string | undefined;
  hint: VNode;
}

export function Timeline({ address, and, at, hint }: TimelineProps): VNode {
  const overview = useOverview();
  const [firstUnread] = useState(and ? undefined : unreadIn(overview, address)?.oldest);
  const startAt = at ?? firstUnread;
  const [inView, setInView] = useState<number>();
  const loaded = useLoadedMessages({ with: address, and }, startAt, inView);
  const { stretch, error, hasLater, load } = loaded;
  const scroller = useRef<HTMLDivElement>(null);
  const attempt = useAttempt();
  const { messages: all = [], earlier, high = 0 } = stretch ?? {};
  // The first frame has only what fills the window, and the rest follows out of sight.
  const [isPainted, setPainted] = useState(!!startAt);
  useEffect(() => setPainted((was) => was || !!stretch), [!stretch]);
  const messages = isPainted ? all : all.slice(-Math.ceil(innerHeight / TYPICAL_HEIGHT));
  const elementOf = (id: string | undefined): Element | null | undefined =>
    scroller.current?.querySelector(`[data-id="${CSS.escape(id ?? "")}"]`);

  const newestId = all
    .map(({ id }) => id)
    .sort()
    .at(-1);
  useReading(and ? undefined : address, newestId);
  useLayoutEffect(() => {
    if (stretch && startAt) elementOf(startAt)?.scrollIntoView({ block: "center" });
    if (loaded.isStartMissing && at) openThread.value = at;
  }, [!stretch]);
  const toEnd = (): void => {
    if (hasLater) loaded.jumpToNewest();
    scroller.current?.scrollTo({ top: 0 });
  };
  const isSending = !openThread.value && sending.value.length > 0;
  useEffect(() => (isSending ? toEnd() : undefined), [isSending]);

  /** Keeps the message at the lower edge where it is, since the column is held by its end. */
  const loadLater = async (): Promise<void> => {
    const last = elementOf(all.at(-1)?.id);
    const top = last?.getBoundingClientRect().top ?? 0;
    await load(high + 1 + PAGE);
    await new Promise(requestAnimationFrame);
    if (last?.isConnected) scroller.current?.scrollBy({ top: last.getBoundingClientRect().top - top });
  };
  const onScroll = ({ currentTarget: view }: { currentTarget: HTMLDivElement }): void => {
    const { bottom } = view.getBoundingClientRect();
    const lowest = all.findLast(({ id }) => (elementOf(id)?.getBoundingClientRect().top ?? bottom) < bottom);
    const isAtEnd = view.scrollTop > -NEAR && !hasLater;
    setInView(isAtEnd || !lowest ? undefined : Math.ceil(lowest.number / 5) * 5);
    if (attempt.busy) return;
    if (earlier !== undefined && view.scrollHeight + view.scrollTop - view.clientHeight < NEAR)
      attempt.run(() => load(earlier));
    else if (hasLater && view.scrollTop > -NEAR) attempt.run(loadLater);
  };

  if (error) return <Problem error={error} />;
  if (stretch && messages.length === 0 && earlier === undefined)
    return (
      <Empty icon={MessagesSquare} title={t("No messages yet")}>
        {hint}
      </Empty>
    );
  const byId = new Map(messages.map((message) => [message.id, message]));
  const withReceipt = hasLater ? [] : [messages.at(-1), messages.findLast(({ from }) => from === overview.me)];
  return (
    <div class="reading">
      {/* A reversed column starts at its end and stays there as messages come, with no script to move it. */}
      <div class="timeline" ref={scroller} onScroll={onScroll}>
        <div role="log">
          {earlier !== undefined && (
            <button type="button" class="earlier" onClick={() => attempt.run(() => load(earlier))}>
              {t("Earlier messages")}
            </button>
          )}
          {attempt.problem}
          {messages.map((message, index) => {
            const previous = messages[index - 1];
            const newDay = !previous || day(previous.created_at) !== day(message.created_at);
            const isFirstUnread = message.id === firstUnread;
            return (
              <Fragment key={message.id}>
                {newDay && <div class="day">{day(message.created_at)}</div>}
                {isFirstUnread && <div class="day new">{t("New from here")}</div>}
                <Message
                  message={message}
                  within="room"
                  continued={!newDay && !isFirstUnread && continues(message, previous)}
                  parent={byId.get(message.in_reply_to ?? "")}
                  receipt={withReceipt.includes(message)}
                  marked={message.id === at}
                />
              </Fragment>
            );
          })}
          {hasLater && (
            <button type="button" class="earlier" onClick={() => attempt.run(loadLater)}>
              {t("Later messages")}
            </button>
          )}
        </div>
      </div>
      {(hasLater || inView !== undefined) && (
        <button type="button" class="to-end" onClick={toEnd}>
          <ArrowDown /> {t("Go to the newest")}
        </button>
      )}
    </div>
  );
}
