import { GitMerge, Trash } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { cut, oneLine, printable } from "../../../../text.ts";
import { act, call, type Failure, type Live, type Result } from "../api.ts";
import { confirmThen } from "../parts/dialog.tsx";
import { ShowMore } from "../parts/frame.tsx";
import { Code } from "../parts/markdown.tsx";
import { describeFailure, listOf, t } from "../words.ts";

const CHARACTERS_SHOWN = 100_000;

export function LandButton({ id }: { id: string }): VNode {
  const land = (): void =>
    confirmThen(
      t("Land {}?", id),
      t("Its changes are committed and merged into the branch that it started from. A conflict changes nothing."),
      t("Land"),
      () => act("agents/land", { id }),
      { danger: false },
    );
  return (
    <button type="button" class="primary" onClick={land}>
      <GitMerge /> {t("Land")}
    </button>
  );
}

/** What an ended run left in its worktree. Asked for once, since it takes git a while. */
export function Changes({ id, canLand }: { id: string; canLand: boolean }): VNode {
  const [{ data, error }, setDiff] = useState<Live<Result<"agents/diff">>>({});
  const [shown, setShown] = useState(CHARACTERS_SHOWN);
  const load = (): void => {
    call("agents/diff", { id }).then(
      (data) => setDiff({ data }),
      (error: Failure) => setDiff({ error }),
    );
  };
  useEffect(load, []);
  const discard = (): void =>
    confirmThen(
      t("Discard {}?", id),
      t("Its worktree and branch are deleted, with all that is in them."),
      t("Discard"),
      () => act("agents/discard", { id }),
    );
  return (
    <section class="card" aria-label={t("Changes")}>
      <header>
        <strong>{t("Changes")}</strong>
        <span class="spacer" />
        {canLand && (
          <>
            <button type="button" onClick={discard}>
              <Trash /> {t("Discard")}
            </button>
            <LandButton id={id} />
          </>
        )}
      </header>
      {error && (
        <p class="problem">
          {describeFailure(error)}{" "}
          <button type="button" onClick={load}>
            {t("Retry")}
          </button>
        </p>
      )}
      {!!data?.leftOut.length && (
        <p class="note">
          {t("Left out: {}", oneLine(listOf(data.leftOut.map(({ path, why }) => `${path} (${why})`))))}
        </p>
      )}
      {data &&
        (data.diff ? (
          <Code language="diff" text={printable(cut(data.diff, shown))} whole={data.diff} />
        ) : (
          <p class="note">{t("No file changed.")}</p>
        ))}
      {data && data.diff.length > shown && <ShowMore onClick={() => setShown(2 * shown)} />}
    </section>
  );
}
