import { ArrowLeftRight, Eye, Hash, Pencil, Trash, UserPlus } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import { act } from "../api.ts";
import { type Group, useOverview } from "../overview.ts";
import { Avatar, StandingTag, standingOf } from "../parts/avatar.tsx";
import { showDialog } from "../parts/dialog.tsx";
import { Empty, IconButton, View } from "../parts/frame.tsx";
import { linkTo, place, readdress } from "../place.ts";
import { recall, remember, rememberedChoice } from "../remembered.ts";
import { t } from "../words.ts";
import { AddMembers } from "./add-members.tsx";
import { Board } from "./board.tsx";
import { Composer, Toggle } from "./composer.tsx";
import { DeleteGroup, EditGroup } from "./group-dialogs.tsx";
import { Members } from "./members.tsx";
import { tellGroup, wakeChoice } from "./speak.ts";
import { Timeline } from "./timeline.tsx";
import { Thinking } from "./waking.tsx";
import { splitText } from "./wording.ts";

export function GroupComposer({ group, replyTo }: { group: Group; replyTo?: string }): VNode {
  const { me } = useOverview();
  const [wakes, setWakes] = wakeChoice(group);
  return (
    <Composer
      place={replyTo ?? `group ${group.id}`}
      placeholder={t(replyTo ? "Reply to {}" : "Message {}", `#${group.name}`)}
      mentions={group.members.filter((member) => member !== me)}
      onSend={(text) => tellGroup(me, group, text, replyTo)}
    >
      <Toggle on={wakes} onChange={setWakes}>
        {t("Wake the members")}
      </Toggle>
    </Composer>
  );
}

/** The group that an address names. Once found it is followed by its id, and the address follows a rename. */
function useNamedGroup(name: string): Group | undefined {
  const { groups } = useOverview();
  const followed = useRef<{ name: string; id: string }>(undefined);
  const group =
    (followed.current?.name === name && groups.find(({ id }) => id === followed.current?.id)) ||
    groups.find((group) => group.name.toLowerCase() === name.toLowerCase());
  if (group) followed.current = { name, id: group.id };
  useEffect(() => {
    if (group && group.name !== name) readdress("group", group.name, ...place.value.slice(2));
  }, [group?.name, name]);
  return group;
}

export function GroupChat({ name, tab, at }: { name: string; tab: string | undefined; at: string | undefined }): VNode {
  const overview = useOverview();
  const group = useNamedGroup(name);
  if (!group)
    return (
      <View title={name} icon={<Hash />}>
        <Empty icon={Hash} title={t("There is no such group")}>
          <p>{overview.problems[0] ?? t("It may have been renamed or deleted.")}</p>
          <a href={linkTo()}>{t("Go to the start")}</a>
        </Empty>
      </View>
    );

  const address = `#${group.name}`;
  // Only its own site changes a group, or has its board.
  const isHere = !group.name.includes("@");
  const others = group.members.filter((member) => member !== overview.me);
  const addMembers = (): void => showDialog(<AddMembers id={group.id} />);
  const tabLink = (label: string, ...to: string[]): VNode => (
    <a href={linkTo("group", group.name, ...to)} aria-current={tab === to[0] ? "page" : undefined}>
      {label}
    </a>
  );
  const tools = (
    <>
      <IconButton icon={UserPlus} label={t("Add members")} onClick={addMembers} />
      <IconButton icon={Pencil} label={t("Edit the group")} onClick={() => showDialog(<EditGroup group={group} />)} />
      <IconButton
        icon={Trash}
        label={t("Delete the group")}
        onClick={() => showDialog(<DeleteGroup id={group.id} />)}
      />
    </>
  );
  const hint =
    others.length > 0 ? (
      <p>{t("Say something, and the members will hear it.")}</p>
    ) : (
      <button type="button" class="primary" onClick={addMembers}>
        {t("Add members")}
      </button>
    );
  return (
    <View title={group.name} icon={<Hash />} about={oneLine(group.purpose)} tools={isHere ? tools : undefined}>
      <div class="tabs">
        {tabLink(t("Chat"))}
        {isHere && tabLink(t("Board"), "board")}
        {tabLink(`${t("Members")} · ${group.members.length}`, "members")}
      </div>
      {tab === "board" ? (
        <Board key={group.id} group={group} />
      ) : tab === "members" ? (
        <Members group={group} />
      ) : (
        <Fragment key={group.id}>
          <Timeline key={at} address={address} at={at} hint={hint} />
          <Thinking names={others} group={group.name} />
          <GroupComposer group={group} />
        </Fragment>
      )}
    </View>
  );
}

/** While an ask from them is open, what the person writes answers it, unless the person says otherwise. */
function DirectComposer({ name }: { name: string }): VNode {
  const open = useOverview().asks.findLast(({ from }) => from === name);
  const [asking, setAsking] = rememberedChoice(`ask ${name}`, false);
  const [passedOver, setPassedOver] = [recall(`pass over ${name}`), (id: string) => remember(`pass over ${name}`, id)];
  const answered = open?.id === passedOver ? undefined : open;
  const send = (text: string): Promise<unknown> =>
    answered
      ? act("answer", { id: answered.id, ...splitText(text) })
      : act(asking ? "ask" : "send", { to: name, ...splitText(text) });
  return (
    <Composer
      place={`direct ${name}`}
      placeholder={t(answered ? "Answer {}" : asking ? "Ask {}" : "Message {}", name)}
      onSend={send}
    >
      <Toggle on={asking && !answered} disabled={!!answered} onChange={setAsking}>
        {t("Needs an answer")}
      </Toggle>
      {open && (
        <Toggle on={!!answered} onChange={(on) => setPassedOver(on ? "" : open.id)}>
          {t("Answers “{}”", oneLine(open.subject))}
        </Toggle>
      )}
    </Composer>
  );
}

/** With `other`, the person looks on at what two others say. */
export function DirectChat({
  name,
  other,
  at,
}: {
  name: string;
  other: string | undefined;
  at: string | undefined;
}): VNode {
  const overview = useOverview();
  if (other)
    return (
      <View title={`${name} · ${other}`} icon={<ArrowLeftRight />}>
        <Timeline key={at} at={at} address={name} and={other} hint={<p />} />
        <p class="onlooker">
          <Eye /> {t("You are looking on. Nothing here is marked read.")}
        </p>
      </View>
    );

  const member = overview.members.find((member) => member.name === name);
  return (
    <View
      title={name}
      icon={<Avatar name={name} small />}
      about={oneLine(member?.now ?? "")}
      tools={<StandingTag standing={standingOf(member)} />}
    >
      <Timeline key={at} at={at} address={name} hint={<p>{t("What you write waits in the inbox of {}.", name)}</p>} />
      <Thinking names={[name]} />
      {member || name.includes("@") ? (
        <DirectComposer name={name} />
      ) : (
        <p class="onlooker">{t("{} has left the bus.", name)}</p>
      )}
    </View>
  );
}
