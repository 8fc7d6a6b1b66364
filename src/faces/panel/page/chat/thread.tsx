import { X } from "lucide-preact";
import type { VNode } from "preact";
import type { Shown } from "../../routes/conversation.ts";
import { act, useLive } from "../api.ts";
import { useOverview } from "../overview.ts";
import { IconButton, Loaded } from "../parts/frame.tsx";
import { openThread, place } from "../place.ts";
import { t } from "../words.ts";
import { Composer } from "./composer.tsx";
import { Message } from "./message.tsx";
import { speak } from "./speak.ts";
import { splitText } from "./wording.ts";

function Replying({ message: { id, from, to, ask } }: { message: Shown }): VNode {
  const overview = useOverview();
  const { me, groups } = overview;
  if (ask === "open" && "direct" in to && to.direct === me)
    return (
      <Composer
        key="answer"
        place={id}
        placeholder={t("Answer {}", from)}
        onSend={(text) => act("answer", { id, ...splitText(text) })}
      />
    );
  // A message keeps the name that its group had then, so the group on screen is the better guide.
  const [view, shownGroup] = place.value;
  const group = "group" in to ? (view === "group" && shownGroup) || to.group : undefined;
  const address = group ? `#${group}` : from === me && "direct" in to ? to.direct : from;
  const mentions = groups.find(({ name }) => name === group)?.members.filter((name) => name !== me);
  const send = (text: string): Promise<void> => speak(overview, address, text, { reply_to: id, wake: !!group });
  return <Composer key="reply" place={id} placeholder={t("Reply to {}", address)} mentions={mentions} onSend={send} />;
}

export function Thread({ id }: { id: string }): VNode {
  const live = useLive("thread", { id });
  const opened = live.data?.messages.find((message) => message.id === id);
  const close = (): void => {
    openThread.value = undefined;
  };
  return (
    <section class="thread" aria-label={t("Thread")}>
      <header class="bar">
        <h1>{t("Thread")}</h1>
        <span class="about" />
        <IconButton icon={X} label={t("Close")} onClick={close} />
      </header>
      <Loaded live={live}>
        {({ messages }) => (
          <div class="timeline">
            <div>
              {messages.map((message) => (
                <Message key={message.id} message={message} within="thread" receipt />
              ))}
            </div>
          </div>
        )}
      </Loaded>
      {opened && <Replying message={opened} />}
    </section>
  );
}
