import { Search as SearchIcon, SearchX } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { oneLine, printable } from "../../../../text.ts";
import type { Shown } from "../../routes/shown.ts";
import { call, type Failure, type Live, type Result } from "../api.ts";
import { Message } from "../chat/message.tsx";
import { useAttempt } from "../parts/attempt.tsx";
import { Empty, Loaded, Page, ShowMore, View } from "../parts/frame.tsx";
import { linkTo, readdress } from "../place.ts";
import { age, t } from "../words.ts";

type Found = Result<"search">;

const TYPING_PAUSE_MS = 250;

function marked(text: string, terms: readonly string[]): ComponentChildren {
  const any = new RegExp(`(${terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return printable(text)
    .split(any)
    .map((part, index) => (index % 2 ? <mark>{part}</mark> : part));
}

function Hit({ message, terms }: { message: Shown; terms: readonly string[] }): VNode {
  // A click anywhere on the text follows the link in the heading, which a keyboard reaches itself.
  const follow = ({ currentTarget }: { currentTarget: Element }): void => {
    if (!getSelection()?.toString()) currentTarget.parentElement?.querySelector("a")?.click();
  };
  const excerpt = (
    // biome-ignore lint/a11y: see above
    <div class="excerpt" onClick={follow}>
      <p class="subject">{marked(message.subject, terms)}</p>
      {message.body && <p>{marked(message.body, terms)}</p>}
    </div>
  );
  return <Message message={message} within="list" excerpt={excerpt} />;
}

function Results({ text, found, onMore }: { text: string; found: Found; onMore(found: Found): void }): VNode {
  const { terms, messages, entries, moreMessages, moreEntries } = found;
  const attempt = useAttempt();
  const more = async (): Promise<void> => {
    const next = await call("search", { text, before: messages.at(-1)?.id, entries: 2 * entries.length });
    onMore({ ...next, messages: [...messages, ...next.messages] });
  };
  if (messages.length + entries.length === 0) return <Empty icon={SearchX} title={t("Nothing matches.")} />;
  return (
    <Page>
      {entries.map(({ group, at, from, text }) => (
        <article class="card" key={`${group} ${at} ${text}`}>
          <header>
            <strong>{from && oneLine(from)}</strong>
            {group === undefined ? (
              <a href={linkTo("board")}>{t("Board of this bus")}</a>
            ) : (
              <a href={linkTo("group", group, "board")}>{t("Board of #{}", group)}</a>
            )}
            <time>{at && age(at)}</time>
          </header>
          <p>{marked(text, terms)}</p>
        </article>
      ))}
      {messages.map((message) => (
        <Hit key={message.id} message={message} terms={terms} />
      ))}
      {attempt.problem}
      {(moreMessages || moreEntries) && <ShowMore disabled={attempt.busy} onClick={() => attempt.run(more)} />}
    </Page>
  );
}

/** What was typed is part of the address, so that Back and a reload bring the search back. */
export function Search({ inAddress = "" }: { inAddress: string | undefined }): VNode {
  const [typed, setTyped] = useState(inAddress);
  const [found, setFound] = useState<Live<Found>>({});
  const box = useRef<HTMLInputElement>(null);
  const text = typed.trim();
  useLayoutEffect(() => box.current?.focus(), []);
  useEffect(() => setTyped((typed) => (typed.trim() === inAddress ? typed : inAddress)), [inAddress]);
  // Not kept live, since a search may read every message.
  useEffect(() => {
    let wanted = true;
    const search = (): void => {
      readdress("search", text.toWellFormed());
      if (!text) return void setFound({});
      call("search", { text }).then(
        (data) => wanted && setFound({ data }),
        (error: Failure) => wanted && setFound({ error }),
      );
    };
    const timer = setTimeout(search, text === inAddress ? 0 : TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [text]);
  return (
    <View title={t("Search")}>
      <div class="search">
        <input
          ref={box}
          type="search"
          value={typed}
          placeholder={t("Search messages and boards")}
          aria-label={t("Search")}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </div>
      {!text ? (
        <Empty icon={SearchIcon} title={t("Find what was said")}>
          <p>{t("In every group and conversation. Ctrl+K or ⌘K comes here from anywhere.")}</p>
        </Empty>
      ) : (
        <Loaded live={found}>
          {(data) => <Results text={text} found={data} onMore={(data) => setFound({ data })} />}
        </Loaded>
      )}
    </View>
  );
}
