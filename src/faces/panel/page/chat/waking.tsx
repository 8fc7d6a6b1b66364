import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../api.ts";
import { useOverview } from "../overview.ts";
import { linkTo } from "../place.ts";
import { listOf, t } from "../words.ts";

/** The installed agents that can be held to read-only, which is all that the panel grants. Undefined until known. */
export function useWakers(): string[] | undefined {
  const [ids, setIds] = useState<string[]>();
  useEffect(() => {
    call("agents/probe", {}).then(
      ({ agents }) =>
        setIds(
          agents
            .filter(({ available, permissions }) => available && (permissions?.includes("read-only") ?? true))
            .map(({ id }) => id),
        ),
      // A config that cannot be read is reported where the bindings are listed.
      () => setIds([]),
    );
  }, []);
  return ids;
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

/** Who among `names` was woken and has not finished, or is at work in a session of its own. */
export function Thinking({ names, group }: { names: readonly string[]; group?: string }): VNode {
  const members = useOverview().members.filter(({ name }) => names.includes(name));
  const thinking = members.filter(({ waking }) => waking).map(({ name }) => name);
  const working = members
    .filter(({ waking, online, phase }) => !waking && online && phase === "working")
    .map(({ name }) => name);
  return (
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
  );
}
