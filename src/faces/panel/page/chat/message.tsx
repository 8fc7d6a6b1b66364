import { Check, CheckCheck, CornerUpLeft, File, MessageSquare, Reply } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import type { Shown } from "../../routes/conversation.ts";
import { call } from "../api.ts";
import { useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Avatar } from "../parts/avatar.tsx";
import { IconButton } from "../parts/frame.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { linkTo, openThread } from "../place.ts";
import { age, clock, day, listOf, t } from "../words.ts";
import { joinText } from "./wording.ts";

const ASK_STATES = { open: "Waiting for an answer", answered: "Answered", expired: "Expired" } as const;

interface MessageProps {
  message: Shown;
  /** It follows one from the same sender, so the name is left out. */
  continued?: boolean;
  /** The message that it replies to, when that is at hand. */
  parent?: Shown | undefined;
  /** In a `list` it is out of context, and says where and on what day it was sent. */
  within: "room" | "thread" | "list";
  /** Say who has read it. */
  receipt?: boolean;
}

function Text({ message }: { message: Shown }): VNode {
  const [whole, setWhole] = useState<string>();
  const attempt = useAttempt();
  const { heading, text } = joinText({ ...message, body: whole ?? message.body });
  const load = async (): Promise<void> => setWhole((await call("show", { id: message.id })).message.body);
  return (
    <>
      {heading && <p class="subject">{oneLine(heading)}</p>}
      <Markdown text={text} />
      {message.clipped && whole === undefined && (
        <button type="button" class="link" onClick={() => attempt.run(load)}>
          {t("Show all")}
        </button>
      )}
      {attempt.problem}
    </>
  );
}

function Destination({ message: { from, to } }: { message: Shown }): VNode {
  const { me } = useOverview();
  if ("group" in to) return <a href={linkTo("group", to.group)}>#{to.group}</a>;
  return <a href={linkTo("direct", ...[from, to.direct].filter((name) => name !== me).sort())}>→ {to.direct}</a>;
}

export function Message({ message, continued, parent, within, receipt }: MessageProps): VNode {
  const { me } = useOverview();
  const { id, from, to, created_at, ask, artifact, replies, in_reply_to, expires_at } = message;
  const readers = message.read_by.filter((name) => name !== me);
  // Other sites do not say who has read a message.
  const goesElsewhere = ("direct" in to ? to.direct : to.group).includes("@");
  const mustAnswer = ask === "open" && "direct" in to && to.direct === me;
  const open = (): void => {
    openThread.value = id;
  };
  return (
    <article
      class={`message ${continued ? "continued" : ""} ${mustAnswer ? "calling" : message.meta?.notice ? "notice" : ""}`}
      data-id={id}
    >
      {continued ? <time>{clock(created_at)}</time> : <Avatar name={from} />}
      <div>
        {!continued && (
          <header>
            <strong>{from}</strong>
            {within === "list" && <Destination message={message} />}
            <time dateTime={created_at}>
              {within === "room" ? "" : day(created_at)} {clock(created_at)}
            </time>
            {ask && <span class={`tag ${ask}`}>{t(ASK_STATES[ask])}</span>}
          </header>
        )}
        {in_reply_to && within === "room" && (
          <button type="button" class="quote" onClick={open}>
            <CornerUpLeft />
            <span class="clip">{parent ? `${parent.from}: ${oneLine(parent.subject)}` : t("An earlier message")}</span>
          </button>
        )}
        <Text message={message} />
        {artifact && (
          <p class="artifact" title={`sha256 ${artifact.sha256}`}>
            <File /> <code class="clip">{oneLine(artifact.path)}</code>{" "}
            <span>{t("{} bytes", artifact.bytes.toLocaleString())}</span>
          </p>
        )}
        <footer>
          {within !== "thread" && mustAnswer && (
            <button type="button" class="primary" onClick={open}>
              {t("Answer")}
            </button>
          )}
          {within !== "thread" && replies > 0 && !ask && (
            <button type="button" class="link" onClick={open}>
              <MessageSquare /> {replies === 1 ? t("1 reply") : t("{} replies", replies)}
            </button>
          )}
          {ask === "open" && expires_at && <span>{t("Expires {}", age(expires_at))}</span>}
          {receipt && readers.length > 0 && (
            <span class="receipt">
              <CheckCheck /> {t("Read by {}", listOf(readers))}
            </span>
          )}
          {receipt && readers.length === 0 && from === me && !goesElsewhere && (
            <span>
              <Check /> {t("Not read yet")}
            </span>
          )}
        </footer>
      </div>
      {within !== "thread" && <IconButton icon={Reply} label={t("Open the thread")} class="reply" onClick={open} />}
    </article>
  );
}
