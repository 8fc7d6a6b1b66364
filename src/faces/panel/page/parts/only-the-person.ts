import { useOverview } from "../overview.ts";
import { t } from "../words.ts";

/** Why this panel may not approve, resume or change settings. Undefined in the person's own. */
export function useWhyNotMine(): string | undefined {
  return useOverview().mayDecide
    ? undefined
    : t("An agent started this panel, so it cannot do this. Start your own with: agent-bus ui");
}
