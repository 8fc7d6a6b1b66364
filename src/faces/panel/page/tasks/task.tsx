import { ArrowLeft } from "lucide-preact";
import type { VNode } from "preact";
import * as v from "valibot";
import { oneLine, printable } from "../../../../text.ts";
import { act, type Result, useLive } from "../api.ts";
import { confirmThen, FormDialog, showDialog } from "../parts/dialog.tsx";
import { Field, RememberedForm } from "../parts/field.tsx";
import { IconButton, Loaded, Page, View } from "../parts/frame.tsx";
import { Code, Markdown } from "../parts/markdown.tsx";
import { go, linkTo } from "../place.ts";
import { age, t } from "../words.ts";
import { referenceTo } from "./reference.ts";
import { aboutTask, isOpen } from "./tasks.tsx";

type Shown = Result<"task/show">;

export function Reopen({ id }: { id: string }): VNode {
  const form = new RememberedForm(`reopen ${id}`);
  const reopen = async (): Promise<void> => {
    await act("task/reopen", { id, message: form.get("note") || undefined });
    form.forget("note");
  };
  return (
    <FormDialog title={t("Offer {} again?", id.replace(/#\d+$/, ""))} action={t("Reopen")} onSubmit={reopen}>
      <Field form={form} name="note" label={t("A note for its next owner")} placeholder={t("Optional")} long />
    </FormDialog>
  );
}

function Controls({ task }: { task: Shown }): VNode {
  const { id, status } = task;
  const cancel = (): void =>
    confirmThen(t("Cancel {}?", id), t("The tasks that come after it are cancelled too."), t("Cancel the task"), () =>
      act("task/cancel", { id: referenceTo(task) }),
    );
  return (
    <>
      <button
        type="button"
        disabled={status === "ready" || status === "waiting"}
        onClick={() => showDialog(<Reopen id={referenceTo(task)} />)}
      >
        {t("Reopen")}
      </button>
      <button type="button" disabled={!isOpen(task)} onClick={cancel}>
        {t("Cancel the task")}
      </button>
    </>
  );
}

/** Anyone can write a task on the bus, so this is checked like any input. */
const WorkSchema = v.object({
  run: v.optional(v.string()),
  review: v.optional(v.string()),
  branch: v.optional(v.string()),
  commit: v.optional(v.string()),
  check: v.optional(v.object({ command: v.string(), passed: v.boolean(), output: v.optional(v.string(), "") })),
});

/** What `work` has done with the task. */
function Work({ task: { work, owner } }: { task: Shown }): VNode | null {
  const parsed = v.safeParse(WorkSchema, work ?? {});
  if (!parsed.success) return null;
  const { run = owner?.startsWith("run-") ? owner : undefined, review, branch, commit, check } = parsed.output;
  return (
    <>
      <p class="links">
        {run && <a href={linkTo("runs", run)}>{t("Open the run")}</a>}
        {review && <a href={linkTo("runs", review)}>{t("Open the review")}</a>}
        {branch && oneLine([branch, commit?.slice(0, 7)].filter(Boolean).join(" · "))}
      </p>
      {check && (
        <details open={!check.passed}>
          <summary>{t(check.passed ? "The check passed: {}" : "The check failed: {}", oneLine(check.command))}</summary>
          <Code text={printable(check.output) || t("It printed nothing.")} />
        </details>
      )}
    </>
  );
}

function Details({ task }: { task: Shown }): VNode {
  const { title, status, body, after, result, history } = task;
  return (
    <Page>
      <article class="card">
        <header>
          <strong class="verbatim spacer">{printable(title)}</strong>
          <span class={`tag ${status}`}>{t(status)}</span>
        </header>
        <p class="note">{aboutTask(task)}</p>
        {body && <Markdown text={body} />}
        {after.length > 0 && (
          <p class="links">
            {t("After")}
            {after.map((id) => (
              <a key={id} href={linkTo("tasks", id)}>
                {id}
              </a>
            ))}
          </p>
        )}
        <Work task={task} />
      </article>
      {result &&
        (status === "failed" ? <p class="problem verbatim">{printable(result)}</p> : <Markdown text={result} />)}
      <h2>{t("History")}</h2>
      <ul class="rows">
        {history.map(({ at, event, by, text }) => (
          <li key={`${at} ${event}`}>
            <div>
              <span>{oneLine(`${t(event)} · ${by}`)}</span>
              {text && text !== result && <p class="verbatim">{printable(text)}</p>}
            </div>
            <time>{age(at)}</time>
          </li>
        ))}
      </ul>
    </Page>
  );
}

export function TaskPage({ id }: { id: string }): VNode {
  const live = useLive("task/show", { id });
  const back = <IconButton icon={ArrowLeft} label={t("All tasks")} onClick={() => go("tasks")} />;
  return (
    <View title={t("Task {}", live.data?.id ?? id)} icon={back} tools={live.data && <Controls task={live.data} />}>
      <Loaded live={live}>{(task) => <Details task={task} />}</Loaded>
    </View>
  );
}
