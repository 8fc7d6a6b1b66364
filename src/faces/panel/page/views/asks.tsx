import { CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import type { Shown } from "../../routes/shown.ts";
import { useLive } from "../api.ts";
import { Message } from "../chat/message.tsx";
import { useOverview } from "../overview.ts";
import { Empty, Loaded, Page, View } from "../parts/frame.tsx";
import { t } from "../words.ts";

function Section({ title, asks }: { title: string; asks: Shown[] }): VNode | null {
  if (asks.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      {asks.map((ask) => (
        <Message key={ask.id} message={ask} within="list" />
      ))}
    </section>
  );
}

export function Asks(): VNode {
  const { me } = useOverview();
  const isMine = ({ to }: Shown): boolean => "direct" in to && to.direct === me;
  return (
    <View title={t("Open asks")}>
      <Loaded live={useLive("asks", {})}>
        {({ asks }) =>
          asks.length === 0 ? (
            <Empty icon={CircleCheck} title={t("Nobody is waiting for an answer")} />
          ) : (
            <Page>
              <Section title={t("Waiting for you")} asks={asks.filter(isMine)} />
              <Section title={t("Waiting for others")} asks={asks.filter((ask) => !isMine(ask))} />
            </Page>
          )
        }
      </Loaded>
    </View>
  );
}
