import { Check, CheckCheck, Code, CornerUpLeft, File, MessageSquare, Reply, Type } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine, printable } from "../../../../text.ts";
import type { Shown } from "../../routes/shown.ts";
import { call } from "../api.ts";
import { useGroup, useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Avatar } from "../parts/avatar.tsx";
import { CopyButton } from "../parts/copy.tsx";
import { IconButton } from "../parts/frame.tsx";
import { Markdown, PlainText } from "../parts/markdown.tsx";
import { AT, linkTo, openThread } from "../place.ts";
import { age, clock, day, listOf, t } from "../words.ts";
import { isSubjectInBody } from "./wording.ts";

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
  /** It is the one that the person came to see. */
  marked?: boolean;
  /** Shown in place of its text. */
  excerpt?: VNode;
}

/** The subject and body exactly as they were sent. */
function asWritten({ subject, body }: Pick<Shown, "subject" | "body">): string {
  return isSubjectInBody({ subject, body }) ? body : [subject, body].filter(Boolean).join("\n\n");
}

async function wholeBody({ id, body, clipped }: Shown): Promise<string> {
  return clipped ? (await call("show", { id })).message.body : body;
}

export function MessageText({ message, isRaw }: { message: Shown; isRaw: boolean }): VNode {
  const [whole, setWhole] = useState<string>();
  const attempt = useAttempt();
  const { subject } = message;
  const body = whole ?? message.body;
  const isCut = message.clipped && whole === undefined;
  return (
    <>
      {isRaw || !body.trim() ? (
        <PlainText text={asWritten({ subject, body })} />
      ) : (
        <>
          {!isSubjectInBody({ subject, body }) && <p class="subject verbatim">{printable(subject)}</p>}
          <Markdown text={body} loadWhole={isCut ? () => wholeBody(message) : undefined} />
        </>
      )}
      {isCut && (
        <button type="button" class="link" onClick={() => attempt.run(() => wholeBody(message).then(setWhole))}>
          {t("Show all")}
        </button>
      )}
      {attempt.problem}
    </>
  );
}

/** Leads to the message, among its neighbours. */
function Destination({ message: { id, from, to, groupId } }: { message: Shown }): VNode {
  const { me } = useOverview();
  const group = useGroup(groupId);
  if (group) return <a href={linkTo("group", group.name, AT + id)}>#{group.name}</a>;
  if ("group" in to) return <span class="note">{t("#{}, since deleted", to.group)}</span>;
  const others = [from, to.direct].filter((name) => name !== me).sort();
  return <a href={linkTo("direct", ...(others.length > 0 ? others : [me]), AT + id)}>→ {to.direct}</a>;
}

export function Message({ message, continued, parent, within, receipt, marked, excerpt }: MessageProps): VNode {
  const { me } = useOverview();
  const [isRaw, setRaw] = useState(false);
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
      aria-current={marked ? "true" : undefined}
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
        {excerpt ?? <MessageText message={message} isRaw={isRaw} />}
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
      <div class="tools">
        {!excerpt && message.body && (
          <IconButton
            icon={isRaw ? Type : Code}
            label={t(isRaw ? "Show formatted" : "Show the raw text")}
            onClick={() => setRaw(!isRaw)}
          />
        )}
        {!excerpt && (
          <CopyButton
            label={t("Copy the text")}
            text={async () => asWritten({ ...message, body: await wholeBody(message) })}
          />
        )}
        {within !== "thread" && <IconButton icon={Reply} label={t("Open the thread")} onClick={open} />}
      </div>
    </article>
  );
}
