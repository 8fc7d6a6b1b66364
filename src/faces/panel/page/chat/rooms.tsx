import { ArrowLeftRight, Eye, Hash, Pencil, Trash, UserPlus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import { act } from "../api.ts";
import { useOverview } from "../overview.ts";
import { Avatar, remotePresence, StandingTag } from "../parts/avatar.tsx";
import { showDialog } from "../parts/dialog.tsx";
import { Empty, IconButton, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { t } from "../words.ts";
import { AddMembers } from "./add-members.tsx";
import { Board } from "./board.tsx";
import { Composer, Toggle } from "./composer.tsx";
import { DeleteGroup, EditGroup } from "./group-dialogs.tsx";
import { Members } from "./members.tsx";
import { speak } from "./speak.ts";
import { Timeline } from "./timeline.tsx";
import { Thinking } from "./waking.tsx";
import { splitText } from "./wording.ts";

export function GroupChat({ name, tab }: { name: string; tab: string | undefined }): VNode {
  const overview = useOverview();
  const [wake, setWake] = useState(true);
  const group = overview.groups.find((group) => group.name.toLowerCase() === name.toLowerCase());
  if (!group)
    return (
      <View title={name} icon={<Hash />}>
        <Empty icon={Hash} title={t("There is no such group")}>
          <p>{overview.problems[0] ?? t("It may have been renamed or deleted.")}</p>
        </Empty>
      </View>
    );

  const address = `#${group.name}`;
  // Only its own site changes a group, or has its board.
  const isHere = !group.name.includes("@");
  const others = group.members.filter((member) => member !== overview.me);
  const addMembers = (): void => showDialog(<AddMembers group={group.name} />);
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
        onClick={() => showDialog(<DeleteGroup name={group.name} />)}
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
        <Board group={group.name} />
      ) : tab === "members" ? (
        <Members group={group} />
      ) : (
        <>
          <Timeline address={address} hint={hint} />
          <Thinking names={others} group={group.name} />
          <Composer
            place={address}
            placeholder={t("Message {}", address)}
            mentions={others}
            onSend={(text) => speak(overview, address, text, { wake })}
          >
            <Toggle on={wake} onChange={setWake}>
              {t("Wake the members")}
            </Toggle>
          </Composer>
        </>
      )}
    </View>
  );
}

/** With `other`, the person looks on at what two others say. */
export function DirectChat({ name, other }: { name: string; other: string | undefined }): VNode {
  const overview = useOverview();
  const [asking, setAsking] = useState(false);
  if (other)
    return (
      <View title={`${name} · ${other}`} icon={<ArrowLeftRight />}>
        <Timeline address={name} and={other} hint={<p />} />
        <p class="onlooker">
          <Eye /> {t("You are looking on. Nothing here is marked read.")}
        </p>
      </View>
    );

  const member = overview.members.find((member) => member.name === name);
  const send = (text: string): Promise<unknown> =>
    asking ? act("ask", { to: name, ...splitText(text) }) : speak(overview, name, text);
  return (
    <View
      title={name}
      icon={<Avatar name={name} small />}
      about={oneLine(member?.now ?? "")}
      tools={<StandingTag standing={remotePresence(member)} />}
    >
      <Timeline address={name} hint={<p>{t("What you write waits in the inbox of {}.", name)}</p>} />
      <Thinking names={[name]} />
      <Composer place={name} placeholder={t(asking ? "Ask {}" : "Message {}", name)} onSend={send}>
        <Toggle on={asking} onChange={setAsking}>
          {t("Needs an answer")}
        </Toggle>
      </Composer>
    </View>
  );
}
