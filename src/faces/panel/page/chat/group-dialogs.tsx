import type { VNode } from "preact";
import { act, call, Failure } from "../api.ts";
import { type Group, useGroup, useOverview } from "../overview.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { go } from "../place.ts";
import { t } from "../words.ts";

function Fields({ group }: { group?: Group }): VNode {
  return (
    <>
      <label>
        {t("Name")}
        <input name="name" defaultValue={group?.name} required autocomplete="off" spellcheck={false} />
      </label>
      <label>
        {t("Purpose")}
        <input name="purpose" defaultValue={group?.purpose} placeholder={t("Optional")} autocomplete="off" />
      </label>
    </>
  );
}

export function NewGroup(): VNode {
  const { me, groups } = useOverview();
  const create = async (field: (name: string) => string): Promise<void> => {
    // Making a group that exists would only replace its purpose.
    if (groups.some(({ name }) => name.toLowerCase() === field("name").replace(/^#/, "").toLowerCase()))
      throw new Failure({ code: "name_taken", message: t("There is a group of that name already.") });
    const { name } = await call("group/create", { group: field("name"), purpose: field("purpose") || undefined });
    await act("group/add", { group: name, names: [me] });
    go("group", name);
  };
  return (
    <FormDialog title={t("New group")} action={t("Create")} onSubmit={create}>
      <Fields />
    </FormDialog>
  );
}

/** `group` is as it was when the dialog opened, so that only what the person has changed is saved. */
export function EditGroup({ group }: { group: Group }): VNode {
  const save = (field: (name: string) => string): Promise<unknown> => {
    const changed = (name: "name" | "purpose"): string | undefined =>
      field(name) === group[name].replace(/[\r\n]/g, "").trim() ? undefined : field(name);
    return act("group/edit", { id: group.id, name: changed("name"), purpose: changed("purpose") });
  };
  return (
    <FormDialog title={t("Edit the group")} action={t("Save")} onSubmit={save}>
      <Fields group={group} />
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
