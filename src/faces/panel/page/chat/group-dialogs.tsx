import type { VNode } from "preact";
import { act, call, Failure } from "../api.ts";
import { type Group, useGroup, useOverview } from "../overview.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { Field, RememberedForm } from "../parts/field.tsx";
import { go } from "../place.ts";
import { t } from "../words.ts";

function Fields({ form }: { form: RememberedForm }): VNode {
  return (
    <>
      <Field form={form} name="name" label={t("Name")} required spellcheck={false} />
      <Field form={form} name="purpose" label={t("Purpose")} placeholder={t("Optional")} />
    </>
  );
}

export function NewGroup(): VNode {
  const { me, groups } = useOverview();
  const form = new RememberedForm("group");
  const create = async (): Promise<void> => {
    const typed = form.get("name").trim();
    // Making a group that exists would only replace its purpose.
    if (groups.some(({ name }) => name.toLowerCase() === typed.replace(/^#/, "").toLowerCase()))
      throw new Failure({ code: "name_taken", message: t("There is a group of that name already.") });
    const { name } = await call("group/create", { group: typed, purpose: form.get("purpose").trim() || undefined });
    await act("group/add", { group: name, names: [me] });
    form.forget("name", "purpose");
    go("group", name);
  };
  return (
    <FormDialog title={t("New group")} action={t("Create")} onSubmit={create}>
      <Fields form={form} />
    </FormDialog>
  );
}

/** `group` is as it was when the dialog opened, so that only what the person has changed is saved. */
export function EditGroup({ group: { id, name, purpose } }: { group: Group }): VNode {
  const form = new RememberedForm(`group ${id}`, { name, purpose });
  const forget = (): void => form.forget("name", "purpose");
  const save = (): Promise<void> =>
    act("group/edit", { id, name: form.changed("name")?.trim(), purpose: form.changed("purpose")?.trim() }).then(
      forget,
    );
  return (
    <FormDialog title={t("Edit the group")} action={t("Save")} onSubmit={save} onCancel={forget}>
      <Fields form={form} />
    </FormDialog>
  );
}

export function DeleteGroup({ id }: { id: string }): VNode {
  const name = useGroup(id)?.name;
  const remove = async (): Promise<void> => {
    if (name) await act("group/delete", { group: name });
    go();
  };
  return (
    <FormDialog title={t("Delete #{}?", name ?? "")} action={t("Delete")} danger onSubmit={remove}>
      <p>{t("Its history and board go with it. Members still get what was already sent.")}</p>
    </FormDialog>
  );
}
