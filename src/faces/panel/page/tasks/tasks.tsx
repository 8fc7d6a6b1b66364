import { ListChecks, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Task } from "../../../../bus/tasks/task.ts";
import { oneLine } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { Toggle } from "../chat/composer.tsx";
import { FormDialog, showDialog } from "../parts/dialog.tsx";
import { Field, RememberedForm } from "../parts/field.tsx";
import { Empty, Loaded, Page, ShowMore, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { rememberedChoice } from "../remembered.ts";
import { listOf, t } from "../words.ts";
import { MOST_DRAWN, TaskGraph } from "./graph.tsx";
import { referenceTo } from "./reference.ts";

const PAGE = 200;
const form = new RememberedForm("task");

function NewTask(): VNode {
  const add = async (): Promise<void> => {
    await act("task/add", {
      title: form.get("title"),
      body: form.get("body") || undefined,
      after: form
        .get("after")
        .split(/[\s,，、]+/)
        .filter(Boolean),
      for: form.get("for").trim() || undefined,
    });
    form.forget("title", "body", "after", "for");
  };
  return (
    <FormDialog title={t("New task")} action={t("Add")} onSubmit={add}>
      <Field form={form} name="title" label={t("Title")} required />
      <Field form={form} name="body" label={t("Details")} placeholder={t("Optional")} long />
      <Field form={form} name="after" label={t("After")} placeholder={t("The ids of tasks that must be done first")} />
      <Field form={form} name="for" label={t("For")} placeholder={t("Anyone")} />
    </FormDialog>
  );
}

export function aboutTask(task: Task): string {
  const { id, owner, waits_for, attempts } = task;
  const parts = [
    id,
    owner && t(task.work ? "by work for {}" : "by {}", owner),
    task.for && task.for !== owner && t("for {}", task.for),
    waits_for.length > 0 && t("waits for {}", listOf(waits_for)),
    attempts > 1 && t("attempt {}", attempts),
  ];
  return oneLine(parts.filter(Boolean).join(" · "));
}

export const isOpen = ({ status }: Task): boolean => status !== "done" && status !== "cancelled";

function List({ tasks, more }: { tasks: readonly Task[]; more: boolean }): VNode {
  const open = tasks.filter(isOpen);
  const hasLinks = open.some(({ waits_for }) => waits_for.length > 0);
  const isDrawn = !more && open.length <= MOST_DRAWN;
  return (
    <>
      {hasLinks && isDrawn && <TaskGraph tasks={open} />}
      {hasLinks && !isDrawn && <p class="note">{t("There are too many tasks to draw.")}</p>}
      <ul class="rows">
        {tasks.map((task) => (
          <li key={task.number}>
            <div>
              <a class="clip" href={linkTo("tasks", referenceTo(task))}>
                {oneLine(task.title)}
              </a>
              <span class="clip">{aboutTask(task)}</span>
            </div>
            <span class={`tag ${task.status}`}>{t(task.status)}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Tasks(): VNode {
  const [all, setAll] = rememberedChoice("ended tasks", false);
  const [limit, setLimit] = useState(PAGE);
  const tools = (
    <>
      <Toggle on={all} onChange={setAll}>
        {t("Also ended")}
      </Toggle>
      <button type="button" onClick={() => showDialog(<NewTask />)}>
        <Plus /> {t("New task")}
      </button>
    </>
  );
  return (
    <View title={t("Tasks")} tools={tools}>
      <Loaded live={useLive("tasks", { all, limit }, { widens: true })}>
        {({ tasks, more }) =>
          tasks.length === 0 ? (
            <Empty icon={ListChecks} title={t("No open tasks")}>
              <p>{t("Add one, or a whole plan with: agent-bus task import plan.json")}</p>
            </Empty>
          ) : (
            <Page>
              <List tasks={tasks} more={more} />
              {more && <ShowMore onClick={() => setLimit(2 * limit)} />}
            </Page>
          )
        }
      </Loaded>
    </View>
  );
}
