import { ArrowUp } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { oneLine, shorten } from "../../../../text.ts";
import { Avatar } from "../parts/avatar.tsx";
import { describeFailure, t } from "../words.ts";
import { draftOf, failures, sendDraft, sending, setDraft } from "./drafts.ts";

interface ComposerProps {
  /** What its draft is remembered under. It must outlast a rename. */
  place: string;
  placeholder: string;
  mentions?: readonly string[];
  takesFocus?: boolean;
  /** Controls and hints under the text. */
  children?: ComponentChildren;
  onSend(text: string): Promise<unknown>;
}

export function Composer({
  place,
  placeholder,
  mentions = [],
  takesFocus = true,
  children,
  onSend,
}: ComposerProps): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const text = draftOf(place);
  const failure = failures.value.get(place)?.failure;
  const [caret, setCaret] = useState(0);
  const [choice, setChoice] = useState(0);
  const listId = useId();

  useLayoutEffect(() => {
    if (takesFocus) box.current?.focus({ preventScroll: true });
  }, []);

  const typed = /(?<![A-Za-z0-9_])@(\S{0,63})$/.exec(text.slice(Math.max(0, caret - 70), caret))?.[1];
  const offered =
    typed === undefined
      ? []
      : mentions.filter((name) => name.toLowerCase().startsWith(typed.toLowerCase())).slice(0, 6);

  const onInput = (): void => {
    setDraft(place, box.current?.value ?? "");
    setCaret(box.current?.selectionStart ?? 0);
    setChoice(0);
  };
  const mention = (name = ""): void => {
    box.current?.setRangeText(`${name} `, caret - (typed?.length ?? 0), caret, "end");
    box.current?.focus();
    onInput();
  };
  const send = (event: Event): void => {
    event.preventDefault();
    if (draftOf(place).trim()) sendDraft(place, onSend);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // An input method uses Enter to choose its characters; Safari tells so only by this code.
    if (event.isComposing || event.keyCode === 229 || event.altKey) return;
    const { key } = event;
    if (offered.length > 0 && ["ArrowDown", "ArrowUp", "Enter", "Tab", "Escape"].includes(key)) {
      event.preventDefault();
      if (key === "Escape") setCaret(0);
      else if (key === "Enter" || key === "Tab") mention(offered[choice]);
      else setChoice((choice + (key === "ArrowDown" ? 1 : offered.length - 1)) % offered.length);
    } else if (key === "Enter" && !event.shiftKey) send(event);
  };

  return (
    <form class="composer" onSubmit={send}>
      {failure && (
        <p class="problem" role="alert">
          {t(failure.code === "lost" ? "It may not have been sent." : "Not sent.")} {describeFailure(failure)}
        </p>
      )}
      {offered.length > 0 && (
        <div class="mentions" role="listbox" id={listId}>
          {offered.map((name, index) => (
            <button
              type="button"
              role="option"
              key={name}
              id={`${listId}-${index}`}
              tabIndex={-1}
              aria-selected={index === choice}
              onClick={() => mention(name)}
            >
              <Avatar name={name} small presence /> {name}
            </button>
          ))}
        </div>
      )}
      <div class="box">
        <textarea
          ref={box}
          rows={1}
          value={text}
          placeholder={placeholder}
          aria-label={placeholder}
          aria-activedescendant={offered.length > 0 ? `${listId}-${choice}` : undefined}
          onInput={onInput}
          onClick={() => setCaret(0)}
          onKeyDown={onKeyDown}
        />
        <div class="under">
          {children}
          <span class="note clip" role="status">
            {sending.value.map(({ box, text }) => box === place && t("Sending “{}”…", oneLine(shorten(text, 40))))}
          </span>
          <button
            type="submit"
            class="icon primary"
            aria-label={t("Send")}
            title={t("Enter sends; Shift+Enter starts a new line")}
            disabled={!text.trim()}
          >
            <ArrowUp />
          </button>
        </div>
      </div>
    </form>
  );
}

interface ToggleProps {
  on: boolean;
  disabled?: boolean;
  onChange(on: boolean): void;
  children: string;
}

export function Toggle({ on, disabled, onChange, children }: ToggleProps): VNode {
  return (
    <label class="toggle">
      <input type="checkbox" checked={on} disabled={disabled} onChange={() => onChange(!on)} />
      <span class="clip">{children}</span>
    </label>
  );
}
