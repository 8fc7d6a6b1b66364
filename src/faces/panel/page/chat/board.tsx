import { Pin } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { type Group, useOverview } from "../overview.ts";
import { CopyButton } from "../parts/copy.tsx";
import { Empty, Loaded, Page, View } from "../parts/frame.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { recall, remember } from "../remembered.ts";
import { age, t } from "../words.ts";
import { Composer } from "./composer.tsx";
import { enter } from "./speak.ts";

const KINDS = ["note", "decision", "fact", "todo"] as const;
const PAGE = 100;

/** With no group, the bus's own board. */
export function Board({ group }: { group?: Group }): VNode {
  const { me } = useOverview();
  const id = group?.id ?? "of the bus";
  const kind = recall(`board kind ${id}`) || "note";
  const [shown, setShown] = useState(PAGE);
  const label = (kind: string): string => {
    const known = KINDS.find((each) => each === kind);
    return known ? t(known) : oneLine(kind);
  };
  const add = async (message: string): Promise<void> => {
    if (group) await enter(me, group);
    await act("board", { group: group?.name, message, kind });
  };
  return (
    <>
      <Loaded live={useLive("board", { group: group?.name })}>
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
                      <span class="spacer" />
                      <CopyButton label={t("Copy the text")} text={() => text} />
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
      <Composer place={`board ${id}`} placeholder={t("Add to the board")} onSend={add}>
        <select
          aria-label={t("Kind")}
          value={kind}
          onChange={(event) => remember(`board kind ${id}`, event.currentTarget.value)}
        >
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

export function BusBoard(): VNode {
  return (
    <View title={t("Board of this bus")}>
      <Board />
    </View>
  );
}
