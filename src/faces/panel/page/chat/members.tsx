import { UserMinus, UserPlus, Users } from "lucide-preact";
import type { VNode } from "preact";
import { oneLine } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { type Group, useGroup, useOverview } from "../overview.ts";
import { Avatar, standingOf } from "../parts/avatar.tsx";
import { FormDialog, showDialog } from "../parts/dialog.tsx";
import { Empty, IconButton, Page } from "../parts/frame.tsx";
import { t } from "../words.ts";
import { AddMembers } from "./add-members.tsx";
import { NoWakers, useWakers, WakeSetting } from "./waking.tsx";

function RemoveMember({ id, name }: { id: string; name: string }): VNode {
  const group = useGroup(id)?.name;
  const remove = async (): Promise<unknown> => group && act("group/rm", { group, names: [name] });
  return (
    <FormDialog title={t("Remove {} from #{}?", name, group ?? "")} action={t("Remove")} danger onSubmit={remove}>
      <p>{t("It gets nothing that is sent to the group from now on.")}</p>
    </FormDialog>
  );
}

export function Members({ group }: { group: Group }): VNode {
  const { members, me } = useOverview();
  const wakes = useLive("wakes", {});
  const wakers = useWakers();
  // Only its own site changes a group.
  const isHere = !group.name.includes("@");
  const remove = (name: string): void => showDialog(<RemoveMember id={group.id} name={name} />);
  const add = isHere && (
    <button type="button" onClick={() => showDialog(<AddMembers id={group.id} />)}>
      <UserPlus /> {t("Add members")}
    </button>
  );
  if (group.members.length === 0)
    return (
      <Empty icon={Users} title={t("No members")}>
        {add}
      </Empty>
    );
  return (
    <Page>
      <ul class="rows">
        {group.members.map((name) => {
          const member = members.find((member) => member.name === name);
          const binding = wakes.data?.bindings.find((binding) => binding.name === name);
          const about = [t(standingOf(member)), binding && t(binding.permission), oneLine(member?.now ?? "")];
          return (
            <li key={name}>
              <Avatar name={name} presence />
              <div>
                <strong class="clip">{name}</strong>
                <span class="clip">{name === me ? t("You") : about.filter(Boolean).join(" · ")}</span>
                {binding?.problem && <p class="problem">{binding.problem}</p>}
              </div>
              {member?.canBeWoken && name !== me && wakes.data && (
                <WakeSetting name={name} wakers={wakers ?? []} binding={binding} />
              )}
              {isHere && <IconButton icon={UserMinus} label={t("Remove {}", name)} onClick={() => remove(name)} />}
            </li>
          );
        })}
      </ul>
      {wakers?.length === 0 && <NoWakers />}
      {wakes.error && <p class="problem">{wakes.error.message}</p>}
      {add}
      <p class="note">
        {t("Choose an agent, and mail starts it in that member's folder, read-only. Each wake spends its tokens.")}
      </p>
    </Page>
  );
}
