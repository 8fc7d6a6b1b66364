import type { VNode } from "preact";
import type { GroupInfo } from "../../../../bus/groups/groups.ts";
import { act, call, Failure } from "../api.ts";
import { useOverview } from "../overview.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { go } from "../place.ts";
import { t } from "../words.ts";

function Fields({ group }: { group?: GroupInfo }): VNode {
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

export function EditGroup({ group }: { group: GroupInfo }): VNode {
  const save = async (field: (name: string) => string): Promise<void> => {
    if (field("purpose") !== group.purpose) await act("group/create", { group: group.name, purpose: field("purpose") });
    if (field("name") !== group.name)
      go("group", (await act("group/rename", { group: group.name, to: field("name") })).name);
  };
  return (
    <FormDialog title={t("Edit the group")} action={t("Save")} onSubmit={save}>
      <Fields group={group} />
    </FormDialog>
  );
}

export function DeleteGroup({ name }: { name: string }): VNode {
  const remove = (): Promise<void> => act("group/delete", { group: name }).then(() => go());
  return (
    <FormDialog title={t("Delete #{}?", name)} action={t("Delete")} danger onSubmit={remove}>
      <p>{t("Its history and board go with it. Members still get what was already sent.")}</p>
    </FormDialog>
  );
}
