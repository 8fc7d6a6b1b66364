import { Bot, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { firstLine } from "../../../../text.ts";
import { useLive } from "../api.ts";
import { showDialog } from "../parts/dialog.tsx";
import { Empty, Loaded, Page, ShowMore, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { age, duration, t } from "../words.ts";
import { NewRun } from "./new-run.tsx";
import { TokenPlot } from "./token-plot.tsx";

const PAGE = 50;

export function Runs(): VNode {
  const [limit, setLimit] = useState(PAGE);
  const add = (
    <button type="button" onClick={() => showDialog(<NewRun />)}>
      <Plus /> {t("New run")}
    </button>
  );
  return (
    <View title={t("Runs")} about={t("Agents that were started or woken on this machine")} tools={add}>
      <Loaded live={useLive("agents/status", { limit: limit + 1 }, { widens: true })}>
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
                        {firstLine(title)}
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
              {sessions.filter(({ terminal }) => terminal).length > limit && (
                <ShowMore onClick={() => setLimit(2 * limit)} />
              )}
            </Page>
          )
        }
      </Loaded>
    </View>
  );
}
