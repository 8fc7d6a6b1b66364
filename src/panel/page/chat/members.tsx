import { UserMinus, UserPlus, Users } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { GroupInfo } from "../../../bus/groups.ts";
import { oneLine } from "../../../text.ts";
import type { Candidate } from "../../parent.ts";
import { act, call } from "../api.ts";
import { useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Avatar, StandingTag, standingOf } from "../parts/avatar.tsx";
import { Dialog, showDialog } from "../parts/dialog.tsx";
import { Empty, IconButton, Page } from "../parts/frame.tsx";
import { t } from "../words.ts";

export function Members({ group }: { group: GroupInfo }): VNode {
  const { members, me } = useOverview();
  const attempt = useAttempt();
  const remove = (name: string): void => attempt.run(() => act("group/rm", { group: group.name, names: [name] }));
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
          return (
            <li key={name}>
              <Avatar name={name} />
              <div>
                <strong class="clip">{name}</strong>
                <span class="clip">{name === me ? t("You") : oneLine(member?.now ?? "")}</span>
              </div>
              <StandingTag standing={standingOf(member)} />
              <IconButton icon={UserMinus} label={t("Remove {}", name)} onClick={() => remove(name)} />
            </li>
          );
        })}
      </ul>
      {attempt.problem}
      {add}
    </Page>
  );
}

const KINDS = { participant: "On the bus", project: "Project", session: "Session" } as const;

export function AddMembers({ group }: { group: string }): VNode {
  const { groups, bus } = useOverview();
  const [candidates, setCandidates] = useState<Candidate[]>();
  const [filter, setFilter] = useState("");
  const attempt = useAttempt();
  // Asked for once, since it walks the folders under the root.
  useEffect(() => attempt.run(async () => setCandidates((await call("candidates", {})).candidates)), []);

  const members = groups.find(({ name }) => name === group)?.members ?? [];
  const shown = candidates?.filter(({ name, title = "" }) =>
    `${name} ${title}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const where = (folder: string): string =>
    folder.startsWith(bus.root) ? `.${folder.slice(bus.root.length)}` : folder;
  return (
    <Dialog title={t("Add members to #{}", group)}>
      <input
        type="search"
        placeholder={t("Filter")}
        aria-label={t("Filter")}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <ul class="rows">
        {shown?.map(({ name, kind, title, folder }) => (
          <li key={name}>
            <Avatar name={name} presence />
            <div>
              <strong class="clip">{oneLine(title ?? name)}</strong>
              <span class="clip">
                {[t(KINDS[kind]), title && name, folder && oneLine(where(folder))].filter(Boolean).join(" · ")}
              </span>
            </div>
            {members.includes(name) ? (
              <span class="tag">{t("Member")}</span>
            ) : (
              <button
                type="button"
                aria-label={t("Add {}", name)}
                onClick={() => attempt.run(() => act("group/invite", { group, name }))}
              >
                {t("Add")}
              </button>
            )}
          </li>
        ))}
      </ul>
      {shown?.length === 0 && <p class="note">{t("Nothing matches.")}</p>}
      {attempt.problem}
      <p class="note">{t("Folders under the bus that hold .git or package.json are offered as projects.")}</p>
    </Dialog>
  );
}
