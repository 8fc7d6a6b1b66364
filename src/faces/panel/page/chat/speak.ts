import { act, call } from "../api.ts";
import type { Overview } from "../overview.ts";
import { splitText } from "./wording.ts";

/** Only members write to a group or its board, so the person joins on first speaking there. */
export async function enter({ groups, me }: Overview, group: string): Promise<void> {
  if (!groups.find(({ name }) => name === group)?.members.includes(me)) await call("group/add", { group, names: [me] });
}

export async function speak(
  overview: Overview,
  to: string,
  text: string,
  options: { reply_to?: string; wake?: boolean } = {},
): Promise<void> {
  if (to.startsWith("#")) await enter(overview, to.slice(1));
  await act("send", { to, ...splitText(text), ...options });
}
