import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import type { Candidate } from "../../parent.ts";
import { act, call, useLive } from "../api.ts";
import { type Group, useGroup, useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { Avatar } from "../parts/avatar.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { t } from "../words.ts";
import { NoWakers, useWakers, WakerChoice } from "./waking.tsx";

const KINDS = { participant: "On the bus", project: "Project", session: "Session" } as const;

interface OfferProps {
  group: Group;
  candidate: Candidate;
  /** Without them, no choice of agent is offered. */
  wakers: string[] | undefined;
  /** It is not yet known which agent would wake it. */
  isWaiting: boolean;
}

function Offer({ group, candidate, wakers, isWaiting }: OfferProps): VNode {
  const { bus } = useOverview();
  const { name, kind, title, folder } = candidate;
  const [chosen, setChosen] = useState<string>();
  const attempt = useAttempt();
  const agent = chosen ?? wakers?.find((id) => id === candidate.agent) ?? wakers?.[0] ?? "";
  const isMember = group.members.includes(name);
  const where = folder?.startsWith(bus.root) ? `.${folder.slice(bus.root.length)}` : folder;
  const add = async (): Promise<void> => {
    await act("group/invite", { group: group.name, name });
    if (agent) await act("wake", { name, agent });
  };
  const [isPressed, setPressed] = useState(false);
  useEffect(() => {
    if (isPressed && !isWaiting) attempt.run(() => add().finally(() => setPressed(false)));
  }, [isPressed, isWaiting]);
  return (
    <li>
      <Avatar name={name} presence />
      <div>
        <strong class="clip">{oneLine(title ?? name)}</strong>
        <span class="clip">{oneLine([t(KINDS[kind]), title && name, where].filter(Boolean).join(" · "))}</span>
        {attempt.problem}
      </div>
      {!isMember && wakers && <WakerChoice name={name} wakers={wakers} agent={agent} onChange={setChosen} />}
      {isMember ? (
        <span class="tag">{t("Member")}</span>
      ) : (
        <button type="button" aria-label={t("Add {}", name)} aria-busy={isPressed} onClick={() => setPressed(true)}>
          {t("Add")}
        </button>
      )}
    </li>
  );
}

export function AddMembers({ id }: { id: string }): VNode {
  const group = useGroup(id);
  const [candidates, setCandidates] = useState<Candidate[]>();
  const [filter, setFilter] = useState("");
  const wakes = useLive("wakes", {});
  const bindings = wakes.data?.bindings;
  const wakers = useWakers();
  const attempt = useAttempt();
  // Asked for once, since it walks the folders under the root.
  useEffect(() => attempt.run(async () => setCandidates((await call("candidates", {})).candidates)), []);

  const shown = candidates?.filter(({ name, title = "" }) =>
    `${name} ${title}`.toLowerCase().includes(filter.toLowerCase()),
  );
  // A wake that the user granted before stays as it is.
  const needsWaker = ({ name, kind }: Candidate): boolean =>
    kind === "project" && !!bindings?.every((binding) => binding.name !== name);
  const isKnown = !!wakers && !!(wakes.data ?? wakes.error);
  if (!group) return <Dialog title={t("Add members")}>{t("This group has been deleted.")}</Dialog>;
  return (
    <Dialog title={t("Add members to #{}", group.name)}>
      <input
        type="search"
        placeholder={t("Filter")}
        aria-label={t("Filter")}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <ul class="rows">
        {shown?.map((each) => (
          <Offer
            key={each.name}
            group={group}
            candidate={each}
            wakers={needsWaker(each) ? wakers : undefined}
            isWaiting={each.kind === "project" && !isKnown}
          />
        ))}
      </ul>
      {shown?.length === 0 && <p class="note">{t("Nothing matches.")}</p>}
      {attempt.problem}
      {wakers?.length === 0 && <NoWakers />}
      <p class="note">
        {t(
          "Projects are folders under the bus that hold .git or package.json. The agent beside one is started there, read-only, to reply.",
        )}
      </p>
    </Dialog>
  );
}
