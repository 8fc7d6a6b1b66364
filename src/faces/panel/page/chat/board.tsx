import { Pin } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { useOverview } from "../overview.ts";
import { Empty, Loaded, Page } from "../parts/frame.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { age, t } from "../words.ts";
import { Composer } from "./composer.tsx";
import { enter } from "./speak.ts";

const KINDS = ["note", "decision", "fact", "todo"] as const;
const PAGE = 100;

export function Board({ group }: { group: string }): VNode {
  const overview = useOverview();
  const [kind, setKind] = useState<string>("note");
  const [shown, setShown] = useState(PAGE);
  const label = (kind: string): string => {
    const known = KINDS.find((each) => each === kind);
    return known ? t(known) : oneLine(kind);
  };
  const add = async (message: string): Promise<void> => {
    await enter(overview, group);
    await act("board", { group, message, kind });
  };
  return (
    <>
      <Loaded live={useLive("board", { group })}>
        {({ entries }) =>
          entries.length === 0 ? (
            <Empty icon={Pin} title={t("The board is empty")}>
              <p>{t("Conclusions written here stay, so that later sessions need not ask again.")}</p>
            </Empty>
          ) : (
            <Page>
              {entries
                .slice(-shown)
                .map(({ at, from, kind, text }) => (
                  <article class="card" key={`${at} ${text}`}>
                    <header>
                      <span class={`tag ${kind === "decision" ? "open" : ""}`}>{label(kind)}</span>
                      <strong>{from && oneLine(from)}</strong>
                      <time>{at && age(at)}</time>
                    </header>
                    <Markdown text={text} />
                  </article>
                ))
                .reverse()}
              {entries.length > shown && (
                <button type="button" class="earlier" onClick={() => setShown(shown + PAGE)}>
                  {t("Earlier entries")}
                </button>
              )}
            </Page>
          )
        }
      </Loaded>
      <Composer place={`board ${group}`} placeholder={t("Add to the board")} onSend={add}>
        <select aria-label={t("Kind")} value={kind} onChange={(event) => setKind(event.currentTarget.value)}>
          {KINDS.map((each) => (
            <option key={each} value={each}>
              {t(each)}
            </option>
          ))}
        </select>
      </Composer>
    </>
  );
}
