import { act, call } from "../api.ts";
import type { Group } from "../overview.ts";
import { rememberedChoice } from "../remembered.ts";
import { splitText } from "./wording.ts";

/** Only members write to a group or its board, so the person joins on first speaking there. */
export async function enter(me: string, { name, members }: Group): Promise<void> {
  if (!members.includes(me)) await call("group/add", { group: name, names: [me] });
}

/** Whether what the person writes to a group wakes its members. It holds in the group's threads too. */
export function wakeChoice({ id }: Group): ReturnType<typeof rememberedChoice> {
  return rememberedChoice(`wake ${id}`, true);
}

export async function tellGroup(me: string, group: Group, text: string, reply_to?: string): Promise<void> {
  await enter(me, group);
  await act("send", { to: `#${group.name}`, ...splitText(text), reply_to, wake: wakeChoice(group)[0] });
}
