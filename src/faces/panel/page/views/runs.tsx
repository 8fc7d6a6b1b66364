import { Bot } from "lucide-preact";
import type { VNode } from "preact";
import { oneLine } from "../../../../text.ts";
import { useLive } from "../api.ts";
import { Empty, Loaded, Page, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { age, duration, t } from "../words.ts";
import { TokenPlot } from "./token-plot.tsx";

export function Runs(): VNode {
  return (
    <View title={t("Runs")} about={t("Agents that were started or woken on this machine")}>
      <Loaded live={useLive("agents/status", { limit: 50 })}>
        {({ sessions }) =>
          sessions.length === 0 ? (
            <Empty icon={Bot} title={t("No runs yet")}>
              <p>{t("Wake a member of a group, or start one with: agent-bus agents run")}</p>
            </Empty>
          ) : (
            <Page>
              <TokenPlot revision={sessions.map(({ endedAt }) => endedAt).join()} />
              <ul class="rows">
                {sessions.map(({ sessionId, agentId, status, title, endedAt, durationMs }) => (
                  <li key={sessionId}>
                    <div>
                      <a class="clip" href={linkTo("runs", sessionId)}>
                        {oneLine(title)}
                      </a>
                      <span class="clip">
                        {[agentId, duration(durationMs), endedAt && age(endedAt), sessionId]
                          .filter(Boolean)
                          .join(" · ")}
                      </span>
                    </div>
                    <span class={`tag ${status}`}>{t(status)}</span>
                  </li>
                ))}
              </ul>
            </Page>
          )
        }
      </Loaded>
    </View>
  );
}
