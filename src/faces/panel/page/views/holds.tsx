import { LockOpen } from "lucide-preact";
import type { VNode } from "preact";
import { oneLine } from "../../../../text.ts";
import { useLive } from "../api.ts";
import { Avatar } from "../parts/avatar.tsx";
import { Empty, Loaded, Page, View } from "../parts/frame.tsx";
import { age, t } from "../words.ts";

export function Holds(): VNode {
  return (
    <View title={t("Holds")} about={t("Files that someone has asked the others to keep off")}>
      <Loaded live={useLive("holds", {})}>
        {({ holds }) =>
          holds.length === 0 ? (
            <Empty icon={LockOpen} title={t("Nothing is held")}>
              <p>{t("Agents reserve files with: agent-bus hold PATH")}</p>
            </Empty>
          ) : (
            <Page>
              <ul class="rows">
                {holds.map(({ path, kind, holder, why, expires_at }) => (
                  <li key={`${holder} ${path}`}>
                    <Avatar name={holder} />
                    <div>
                      <code>{oneLine(kind === "folder" ? `${path}/` : path)}</code>
                      <span>{oneLine([holder, why].filter(Boolean).join(" · "))}</span>
                    </div>
                    <time>{t("Expires {}", age(expires_at))}</time>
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
