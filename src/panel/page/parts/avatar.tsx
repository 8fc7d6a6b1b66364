import type { VNode } from "preact";
import type { Member } from "../../operations/overview.ts";
import { useOverview } from "../overview.ts";
import { t } from "../words.ts";

/** A name keeps its colour everywhere. */
export function hueOf(name: string): number {
  let hash = 7;
  for (const character of name.toLowerCase()) hash = (hash * 131 + (character.codePointAt(0) ?? 0)) % 9_973;
  return (hash * 137) % 360;
}

export type Standing = "offline" | "online" | "working" | "blocked" | "delivering";

export function standingOf(member: Pick<Member, "online" | "phase"> | undefined): Standing {
  if (member && member.phase !== "idle") return member.phase;
  return member?.online ? "online" : "offline";
}

export function Avatar({ name, small, presence }: { name: string; small?: boolean; presence?: boolean }): VNode {
  const { members } = useOverview();
  const standing = presence ? standingOf(members.find((member) => member.name === name)) : "offline";
  return (
    <span class={`avatar ${small ? "small" : ""}`} style={{ "--hue": hueOf(name) }} data-letter={[...name][0]}>
      {standing !== "offline" && <i class={`dot ${standing}`} title={t(standing)} />}
    </span>
  );
}

export function StandingTag({ standing }: { standing: Standing }): VNode {
  return <span class={`tag ${standing}`}>{t(standing)}</span>;
}
