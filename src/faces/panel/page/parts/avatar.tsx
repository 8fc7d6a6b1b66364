import type { VNode } from "preact";
import type { Member } from "../../routes/overview.ts";
import { useOverview } from "../overview.ts";
import { t } from "../words.ts";

const HUES = [275, 115, 225, 345, 20, 310, 65, 165];

/** A name's own colour, or the next free one where a name before it has that. */
function hueOf(name: string, members: readonly Member[]): number | undefined {
  const taken = new Set<number>();
  let slot = 0;
  for (const each of [...members.slice(0, HUES.length).map(({ name }) => name), name]) {
    slot = [...each].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % HUES.length;
    while (taken.has(slot) && taken.size < HUES.length) slot = (slot + 1) % HUES.length;
    if (each === name) break;
    taken.add(slot);
  }
  return HUES[slot];
}

type Standing = "offline" | "online" | "working" | "blocked" | "delivering" | "thinking";

export function standingOf(member: Member | undefined): Standing {
  if (member?.waking) return "thinking";
  // What an agent last said of itself no longer counts once it is gone.
  if (!member?.online) return "offline";
  return member.phase === "idle" ? "online" : member.phase;
}

export function Avatar({ name, small, presence }: { name: string; small?: boolean; presence?: boolean }): VNode {
  const { members } = useOverview();
  const standing = presence ? standingOf(members.find((member) => member.name === name)) : "offline";
  return (
    <span class={`avatar ${small ? "small" : ""}`} style={{ "--hue": hueOf(name, members) }} data-letter={[...name][0]}>
      {standing !== "offline" && <i class={`dot ${standing}`} title={t(standing)} />}
    </span>
  );
}

export function StandingTag({ standing }: { standing: Standing }): VNode {
  return <span class={`tag ${standing}`}>{t(standing)}</span>;
}
