import { OctagonPause, Play } from "lucide-preact";
import type { VNode } from "preact";
import { act, Failure } from "../api.ts";
import { confirmThen } from "../parts/dialog.tsx";
import { useWhyNotMine } from "../parts/only-the-person.ts";
import { t } from "../words.ts";
import { useStatus } from "./status.ts";

async function stop(): Promise<void> {
  const { problems, old_servers } = await act("stop", {});
  const unheeding = old_servers.map(({ name }) =>
    t("{} has a server of release 0.1, which will not obey. Restart its session.", name),
  );
  if (problems.length + unheeding.length > 0)
    throw new Failure({ code: "partly", message: [...problems, ...unheeding].join(" ") });
}

/** It is in the bar of every view. */
export function StopOrResume(): VNode {
  const isPaused = useStatus()?.paused;
  const whyNot = useWhyNotMine();
  const [Icon, label] = isPaused ? [Play, t("Resume")] : [OctagonPause, t("Stop")];
  const ask = (): void =>
    isPaused
      ? confirmThen(t("Resume?"), t("Mail that has waited may start agents at once."), label, () => act("resume", {}), {
          danger: false,
        })
      : confirmThen(
          t("Stop every agent?"),
          t("This bus's runs are cancelled, and nothing starts an agent until you resume. Mail is kept."),
          label,
          stop,
        );
  return (
    <button
      type="button"
      class={isPaused ? "stop paused" : "stop"}
      aria-label={label}
      title={isPaused ? (whyNot ?? t("Paused")) : label}
      disabled={isPaused && !!whyNot}
      onClick={ask}
    >
      <Icon /> <span>{label}</span>
    </button>
  );
}
