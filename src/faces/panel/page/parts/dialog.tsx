import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../words.ts";
import { useAttempt } from "./attempt.tsx";
import { IconButton } from "./frame.tsx";

const current = signal<VNode | null>(null);

export function showDialog(dialog: VNode | null): void {
  current.value = dialog;
}

export function DialogHost(): VNode | null {
  return current.value;
}

/** Closed through the element, so that the browser gives the focus back. */
function close(): void {
  document.querySelector("dialog")?.close();
}

export function Dialog({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} aria-label={title} onClose={() => showDialog(null)}>
      <h2>{title}</h2>
      {children}
      <IconButton icon={X} label={t("Close")} class="close" onClick={close} />
    </dialog>
  );
}

interface FormDialogProps {
  title: string;
  action: string;
  danger?: boolean;
  onSubmit(): Promise<unknown>;
  /** Only for the Cancel button, since Esc is easily pressed by mistake. */
  onCancel?(): void;
  children: ComponentChildren;
}

export function FormDialog({ title, action, danger, onSubmit, onCancel, children }: FormDialogProps): VNode {
  const attempt = useAttempt();
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    if (attempt.busy) return;
    attempt.run(() => onSubmit().then(close));
  };
  const cancel = (): void => {
    onCancel?.();
    close();
  };
  return (
    <Dialog title={title}>
      <form onSubmit={submit}>
        {children}
        {attempt.problem}
        <div class="buttons">
          <button type="button" onClick={cancel}>
            {t("Cancel")}
          </button>
          <button type="submit" class={danger ? "danger" : "primary"} disabled={attempt.busy}>
            {action}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** Asks before something that cannot be undone. The focus starts on Cancel. */
export function confirmThen(
  title: string,
  consequence: string,
  action: string,
  then: () => Promise<unknown>,
  { danger = true } = {},
): void {
  showDialog(
    <FormDialog title={title} action={action} danger={danger} onSubmit={then}>
      <p>{consequence}</p>
    </FormDialog>,
  );
}
