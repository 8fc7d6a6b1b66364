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

type Standing = NonNullable<Member["activity"]> | "online" | "offline" | "thinking" | "blocked";

/** The activity that the command line shows, or for a person whether they are here. */
export function standingOf(member: Member | undefined): Standing {
  if (member?.waking && member.activity === "working") return "thinking";
  return member?.activity ?? (member?.online ? "online" : "offline");
}

/** The class that colours it. None for someone who is not there. */
const TONES: Partial<Record<Standing, string>> = {
  online: "online",
  idle: "online",
  working: "working",
  thinking: "working",
  "waiting for you": "blocked",
  blocked: "blocked",
};

export function Avatar({ name, small, presence }: { name: string; small?: boolean; presence?: boolean }): VNode {
  const { members } = useOverview();
  const standing = presence ? standingOf(members.find((member) => member.name === name)) : "offline";
  return (
    <span class={`avatar ${small ? "small" : ""}`} style={{ "--hue": hueOf(name, members) }} data-letter={[...name][0]}>
      {TONES[standing] && <i class={`dot ${TONES[standing]}`} title={t(standing)} />}
    </span>
  );
}

export function StandingTag({ standing }: { standing: Standing }): VNode {
  return <span class={`tag ${TONES[standing] ?? ""}`}>{t(standing)}</span>;
}
