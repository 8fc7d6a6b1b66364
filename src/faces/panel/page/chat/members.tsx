import { UserMinus, UserPlus, Users } from "lucide-preact";
import type { VNode } from "preact";
import type { GroupInfo } from "../../../../bus/groups/groups.ts";
import { oneLine } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Avatar, remotePresence } from "../parts/avatar.tsx";
import { showDialog } from "../parts/dialog.tsx";
import { Empty, IconButton, Page } from "../parts/frame.tsx";
import { t } from "../words.ts";
import { AddMembers } from "./add-members.tsx";
import { useWakers, WakerChoice } from "./waking.tsx";

export function Members({ group }: { group: GroupInfo }): VNode {
  const { members, me } = useOverview();
  const wakes = useLive("wake", {});
  const wakers = useWakers() ?? [];
  const attempt = useAttempt();
  const remove = (name: string): void => attempt.run(() => act("group/rm", { group: group.name, names: [name] }));
  const bind = (name: string, agent: string): void =>
    attempt.run(() => act("wake", agent ? { name, agent } : { name, off: true }));
  const add = (
    <button type="button" onClick={() => showDialog(<AddMembers group={group.name} />)}>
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
          const about = [t(remotePresence(member)), binding && t(binding.permission), oneLine(member?.now ?? "")];
          return (
            <li key={name}>
              <Avatar name={name} presence />
              <div>
                <strong class="clip">{name}</strong>
                <span class="clip">{name === me ? t("You") : about.filter(Boolean).join(" · ")}</span>
                {binding?.problem && <p class="problem">{binding.problem}</p>}
              </div>
              {name !== me && member && !name.includes("@") && (
                <WakerChoice
                  name={name}
                  wakers={wakers}
                  agent={binding?.agent ?? ""}
                  onChange={(agent) => bind(name, agent)}
                />
              )}
              <IconButton icon={UserMinus} label={t("Remove {}", name)} onClick={() => remove(name)} />
            </li>
          );
        })}
      </ul>
      {attempt.problem}
      {wakes.error && <p class="problem">{wakes.error.message}</p>}
      {add}
      <p class="note">
        {t("Choose an agent, and mail starts it in that member's folder, read-only. Each wake spends its tokens.")}
      </p>
    </Page>
  );
}
