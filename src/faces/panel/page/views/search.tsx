import { Search as SearchIcon, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, type Failure, type Live, type Result } from "../api.ts";
import { Message } from "../chat/message.tsx";
import { Empty, Loaded, Page, View } from "../parts/frame.tsx";
import { t } from "../words.ts";

const LIMIT = 50;
const TYPING_PAUSE_MS = 250;

export function Search(): VNode {
  const [typed, setTyped] = useState("");
  const [found, setFound] = useState<Live<Result<"search">>>({});
  const box = useRef<HTMLInputElement>(null);
  const text = typed.trim();
  useLayoutEffect(() => box.current?.focus(), []);
  // Not kept live, since a search may read every message.
  useEffect(() => {
    if (!text) return setFound({});
    let wanted = true;
    const search = (): Promise<unknown> =>
      call("search", { text, limit: LIMIT }).then(
        (data) => wanted && setFound({ data }),
        (error: Failure) => wanted && setFound({ error }),
      );
    const timer = setTimeout(search, TYPING_PAUSE_MS);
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
          placeholder={t("Search every message")}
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
          {({ messages }) =>
            messages.length === 0 ? (
              <Empty icon={SearchX} title={t("Nothing matches.")} />
            ) : (
              <Page>
                {messages.map((message) => (
                  <Message key={message.id} message={message} within="list" />
                ))}
                {messages.length === LIMIT && <p class="note">{t("These are the newest {}.", LIMIT)}</p>}
              </Page>
            )
          }
        </Loaded>
      )}
    </View>
  );
}
