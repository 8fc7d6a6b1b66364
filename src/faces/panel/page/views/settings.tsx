import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Field, Values } from "../../routes/settings.ts";
import { act, type Input, useLive } from "../api.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { confirmThen } from "../parts/dialog.tsx";
import { Loaded, Page, View } from "../parts/frame.tsx";
import { useWhyNotMine } from "../parts/only-the-person.ts";
import { recall, remember } from "../remembered.ts";
import { listOf, type Phrase, t } from "../words.ts";

interface Row {
  field: Field;
  label: Phrase;
  help: Phrase;
  /** What the default means, where it is no value. */
  unset?: Phrase;
  effect: Phrase;
}

const NEXT_RUN = "Takes effect with the next run or wake; no restart.";

const ROWS: readonly Row[] = [
  {
    field: "defaultCwd",
    label: "Default folder",
    help: "Where a run works when it names no folder.",
    unset: "the caller's folder",
    effect: "Takes effect with the next run; no restart.",
  },
  {
    field: "maxConcurrent",
    label: "Runs at once",
    help: "Further runs are refused until one ends.",
    effect: "Takes effect at once; runs that have started go on.",
  },
  {
    field: "allowedCwd",
    label: "Allowed folders",
    help: "Runs may start only under these. One per line.",
    unset: "an agent's own project and bus",
    effect: NEXT_RUN,
  },
  {
    field: "deniedCwd",
    label: "Denied folders",
    help: "Runs never start under these, even if allowed. One per line.",
    unset: "none",
    effect: NEXT_RUN,
  },
  {
    field: "allowedAgents",
    label: "Allowed agents",
    help: "Only these ids may be run. One per line.",
    unset: "every agent",
    effect: NEXT_RUN,
  },
];

const textOf = (value: Values[Field]): string => (Array.isArray(value) ? value.join("\n") : String(value ?? ""));

/** Paths are often pasted with the quotes that a shell or a file manager put around them. */
function parse(text: string, like: Values[Field]): Input<"settings/set">["value"] {
  const lines = text
    .split("\n")
    .map((line) => line.trim().replace(/^(["'])(.*)\1$/, "$2"))
    .filter(Boolean);
  if (Array.isArray(like)) return lines;
  if (lines[0] === undefined) return null;
  return typeof like === "number" && /^\d+$/.test(lines[0]) ? Number(lines[0]) : lines[0];
}

function Setting({ row, value, fallback }: { row: Row; value: Values[Field]; fallback: Values[Field] }): VNode {
  const { field, label, help, unset, effect } = row;
  // What was typed, and the list that it was typed over.
  const edit: { text: string; was?: string[] } | undefined =
    JSON.parse(recall(`setting ${field}`) || "null") ?? undefined;
  const [saved, setSaved] = useState(false);
  const attempt = useAttempt();
  const isLocked = !!useWhyNotMine();
  const text = edit?.text ?? textOf(value);
  const was = edit?.was ?? (Array.isArray(value) ? value : undefined);
  const save = async (next: Input<"settings/set">["value"]): Promise<void> => {
    await act("settings/set", { field, value: next, was });
    remember(`setting ${field}`, "");
    setSaved(true);
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    attempt.run(() => save(parse(text, fallback)));
  };
  const reset = (): void =>
    confirmThen(
      t("Reset “{}”?", t(label)),
      t("This will be removed: {}", listOf(textOf(value).split("\n"))),
      t("Reset"),
      () => save(null),
    );
  const control = {
    id: field,
    value: text,
    spellcheck: false,
    disabled: isLocked,
    onInput(event: Event) {
      const typed = (event.currentTarget as HTMLInputElement).value;
      remember(`setting ${field}`, typed === textOf(value) ? "" : JSON.stringify({ text: typed, was }));
      setSaved(false);
    },
  };
  return (
    <form class="setting" aria-label={field} onSubmit={submit}>
      <div>
        <label for={field}>
          <strong>{t(label)}</strong> <code>{field}</code>
        </label>
        <p>{t(help)}</p>
        <p class="note">{t(effect)}</p>
      </div>
      <div>
        {Array.isArray(fallback) ? <textarea rows={2} {...control} /> : <input autocomplete="off" {...control} />}
        <div class="buttons">
          <span class="note">{t("Default: {}", unset ? t(unset) : textOf(fallback))}</span>
          {saved && (
            <span class="tag completed" role="status">
              {t("Saved")}
            </span>
          )}
          <button type="button" disabled={isLocked || textOf(value) === textOf(fallback)} onClick={reset}>
            {t("Reset")}
          </button>
          <button type="submit" class="primary" disabled={text === textOf(value) || attempt.busy}>
            {t("Save")}
          </button>
        </div>
        {attempt.problem}
      </div>
    </form>
  );
}

export function Settings(): VNode {
  const whyNot = useWhyNotMine();
  return (
    <View title={t("Settings")} about={t("For runs on this machine, on every bus")}>
      <Loaded live={useLive("settings", {})}>
        {({ values, defaults, path, maxPermission }) => (
          <Page>
            {whyNot && <p class="note">{whyNot}</p>}
            {ROWS.map((row) => (
              <Setting key={row.field} row={row} value={values[row.field]} fallback={defaults[row.field]} />
            ))}
            <p class="note">
              {t(
                "Saved in {}. Executables and maxPermission (now “{}”) can be changed only in that file.",
                path,
                maxPermission,
              )}
            </p>
          </Page>
        )}
      </Loaded>
    </View>
  );
}
