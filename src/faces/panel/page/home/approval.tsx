import type { VNode } from "preact";
import { act } from "../api.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { FormDialog, showDialog } from "../parts/dialog.tsx";
import { Field, RememberedForm } from "../parts/field.tsx";
import { useWhyNotMine } from "../parts/only-the-person.ts";
import { useReadyOnceStill } from "../parts/still.ts";
import { t } from "../words.ts";

interface Request {
  /** The run's id. */
  id: string;
  request: string;
}

function Deny({ id, request }: Request): VNode {
  const form = new RememberedForm(`deny ${id}`);
  const deny = async (): Promise<void> => {
    await act("agents/deny", { id, request, message: form.get("why") || undefined });
    form.forget("why");
  };
  return (
    <FormDialog title={t("Deny the request of {}?", id)} action={t("Deny")} onSubmit={deny}>
      <Field form={form} name="why" label={t("Why, for the agent")} placeholder={t("Optional")} />
    </FormDialog>
  );
}

/** The whole command, and the two answers. Each is for this request only, and not for one that has taken its place. */
export function Approval({ id, request, text }: Request & { text: string }): VNode {
  const attempt = useAttempt();
  const { ref, isReady } = useReadyOnceStill<HTMLButtonElement>();
  const whyNot = useWhyNotMine();
  const approve = (): void => attempt.run(() => act("agents/approve", { id, request }));
  return (
    <>
      <pre class="command verbatim">{text}</pre>
      <div class="actions">
        <button
          type="button"
          class="primary"
          ref={ref}
          disabled={attempt.busy || !isReady || !!whyNot}
          onClick={approve}
        >
          {t("Approve")}
        </button>
        <button type="button" onClick={() => showDialog(<Deny id={id} request={request} />)}>
          {t("Deny")}
        </button>
      </div>
      {whyNot && <p class="note">{whyNot}</p>}
      {attempt.problem}
    </>
  );
}
