import { X } from "lucide-preact";
import type { VNode } from "preact";
import type { Shown } from "../../routes/shown.ts";
import { act, useLive } from "../api.ts";
import { useGroup, useOverview } from "../overview.ts";
import { IconButton, Loaded } from "../parts/frame.tsx";
import { openThread } from "../place.ts";
import { t } from "../words.ts";
import { Composer } from "./composer.tsx";
import { Message } from "./message.tsx";
import { GroupComposer } from "./rooms.tsx";
import { splitText } from "./wording.ts";

function Replying({ message: { id, from, to, ask, groupId } }: { message: Shown }): VNode {
  const { me } = useOverview();
  const group = useGroup(groupId);
  if (group) return <GroupComposer group={group} replyTo={id} />;
  if (ask === "open" && "direct" in to && to.direct === me)
    return (
      <Composer
        place={id}
        placeholder={t("Answer {}", from)}
        onSend={(text) => act("answer", { id, ...splitText(text) })}
      />
    );
  const other = from !== me ? from : "direct" in to ? to.direct : undefined;
  if (!other) return <p class="onlooker">{t("This group has been deleted.")}</p>;
  const send = (text: string): Promise<unknown> => act("send", { to: other, ...splitText(text), reply_to: id });
  return <Composer place={id} placeholder={t("Reply to {}", other)} onSend={send} />;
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
