import type { VNode } from "preact";
import { oneLine } from "../../../../text.ts";
import { act, type Result } from "../api.ts";
import { NeedCard } from "../home/need.tsx";
import { keyOf, useStatus } from "../home/status.ts";
import { useOverview } from "../overview.ts";
import { useAgents } from "../parts/agents.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { confirmThen } from "../parts/dialog.tsx";
import { linkTo } from "../place.ts";
import { listOf, t } from "../words.ts";

export type Binding = Result<"wakes">["bindings"][number];

/** Read-only wakes are all that the panel grants. */
export function useWakers(): string[] | undefined {
  return useAgents("read-only");
}

interface WakerChoiceProps {
  name: string;
  wakers: readonly string[];
  /** Empty for none. */
  agent: string;
  onChange(agent: string): void;
}

export function WakerChoice({ name, wakers, agent, onChange }: WakerChoiceProps): VNode {
  const label = t("The agent that wakes {}", name);
  return (
    <select aria-label={label} title={label} value={agent} onChange={(event) => onChange(event.currentTarget.value)}>
      <option value="">{t("Not woken")}</option>
      {[...new Set([...wakers, agent])].filter(Boolean).map((id) => (
        <option key={id} value={id}>
          {id}
        </option>
      ))}
    </select>
  );
}

/** Grants, changes or ends a participant's wake. It asks first where the panel could not grant the old one again. */
export function WakeSetting({
  name,
  wakers,
  binding,
}: {
  name: string;
  wakers: readonly string[];
  binding: Binding | undefined;
}): VNode {
  const attempt = useAttempt();
  const change = (agent: string): void => {
    const grant = (): Promise<unknown> => act("wake", agent ? { name, agent } : { name, off: true });
    const lost = binding?.extras ?? [];
    if (lost.length === 0) attempt.run(grant);
    else
      confirmThen(
        t("Change how {} is woken?", name),
        t(
          "These settings will go, and only agent-bus wake in a terminal can give them back: {}",
          oneLine(lost.join(" ")),
        ),
        t("Change"),
        grant,
      );
    // The list shows what is granted, and not what was picked.
    attempt.run(async () => {});
  };
  return (
    <>
      {attempt.problem}
      <WakerChoice name={name} wakers={wakers} agent={binding?.agent ?? ""} onChange={change} />
    </>
  );
}

export function NoWakers(): VNode {
  return (
    <p class="note">
      {t(
        "No agent CLI that can be held to read-only is installed. To see which there are, and how to get one: agent-bus agents probe",
      )}
    </p>
  );
}

/** Who among `names` was woken and has not finished, or is at work in a session of its own. */
export function Thinking({ names, group }: { names: readonly string[]; group?: string }): VNode {
  const members = useOverview().members.filter(({ name }) => names.includes(name));
  const thinking = members.filter(({ waking, activity }) => waking && activity === "working").map(({ name }) => name);
  const working = members.filter(({ waking, activity }) => !waking && activity === "working").map(({ name }) => name);
  const needs =
    useStatus()?.needs_you.filter(({ kind, who }) => kind !== "ask" && kind !== "blocked" && names.includes(who)) ?? [];
  return (
    <>
      {needs.length > 0 && (
        <div class="troubles">
          {needs.map((need) => (
            <NeedCard key={keyOf(need)} need={need} />
          ))}
        </div>
      )}
      <div class="thinkers" role="status">
        {group && members.length > 0 && !members.some(({ online, wakes }) => online || wakes) && (
          <a class="clip" href={linkTo("group", group, "members")}>
            {t("No member is running.")} <u>{t("Choose agents to wake them")}</u>
          </a>
        )}
        {thinking.length + working.length > 0 && (
          <span class="pulse">
            <i />
            <i />
            <i />
          </span>
        )}
        {thinking.length > 0 && (
          <a class="clip" href={linkTo("runs")}>
            {t(thinking.length > 1 ? "{} are thinking…" : "{} is thinking…", listOf(thinking))}
          </a>
        )}
        {working.length > 0 && (
          <span class="clip">{t(working.length > 1 ? "{} are working…" : "{} is working…", listOf(working))}</span>
        )}
      </div>
    </>
  );
}
