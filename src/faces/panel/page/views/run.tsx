import { ArrowLeft, Brain, CornerDownRight, Square, Wrench } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { StoredEvent } from "../../../../runs/output.ts";
import type { TurnRecord } from "../../../../runs/run.ts";
import { sleep } from "../../../../sleep.ts";
import { oneLine, printable, shorten } from "../../../../text.ts";
import { call, connection, type Failure, type Live, type Result } from "../api.ts";
import { Composer } from "../chat/composer.tsx";
import { useAttempt } from "../parts/attempt.tsx";
import { IconButton, Loaded, View } from "../parts/frame.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { go } from "../place.ts";
import { clock, compact, t } from "../words.ts";

type Transcript = Result<"agents/transcript">;

const LOOK_MS = 250;
/** A run that prints without end must not fill the page. */
const MOST_EVENTS = 5_000;

/** Follows a run's events. The bus's log does not have them, so this keeps its own pace. */
function useTranscript(id: string, start: number | undefined): Live<Transcript> {
  const [live, setLive] = useState<Live<Transcript>>({});
  useEffect(() => {
    let wanted = true;
    const follow = async (): Promise<void> => {
      let [since, events, head] = [start, [] as StoredEvent[], ""];
      while (wanted) {
        try {
          const page = await call("agents/transcript", { id, since });
          events = [...events, ...page.events].slice(-MOST_EVENTS);
          if (wanted && (page.events.length > 0 || JSON.stringify(page.run) !== head))
            setLive({ data: { ...page, events } });
          [since, head] = [page.nextIndex, JSON.stringify(page.run)];
          if (page.remaining > 0) continue;
        } catch (error) {
          if (connection.value !== "lost") return setLive({ error: error as Failure });
        }
        await sleep(LOOK_MS);
      }
    };
    void follow();
    return () => {
      wanted = false;
    };
  }, [id, start]);
  return live;
}

const FOLDED = { thinking: Brain, tool_use: Wrench, tool_result: CornerDownRight };

function Event({ event: { type, text, tool, isError } }: { event: StoredEvent }): VNode {
  if (type === "text") return <Markdown text={text} />;
  if (type === "error") return <p class="problem verbatim">{printable(text)}</p>;
  if (type === "status" || type === "log") return <p class="note verbatim">{printable(text)}</p>;
  const Icon = FOLDED[type];
  return (
    <details class={isError ? "failed" : ""}>
      <summary>
        <Icon />
        {type === "tool_use" && <strong>{oneLine(tool ?? "")}</strong>}
        <span class="clip">{printable(shorten(text, 200))}</span>
      </summary>
      <pre class="verbatim">{printable(text)}</pre>
    </details>
  );
}

function Turn({ turn: { title, startedAt, ending }, events }: { turn: TurnRecord; events: StoredEvent[] }): VNode {
  return (
    <>
      <p class="prompt">
        <span>{printable(title)}</span> <time>{clock(startedAt)}</time>
      </p>
      {events
        .filter(({ type, text }) => type !== "status" || text !== ending?.status)
        .map((event) => (
          <Event key={event.index} event={event} />
        ))}
      {ending?.denied?.map((what) => (
        <p class="note" key={what}>
          {t("Denied: {}", oneLine(what))}
        </p>
      ))}
    </>
  );
}

export function Run({ id }: { id: string }): VNode {
  const [start, setStart] = useState<number>();
  const live = useTranscript(id, start);
  const attempt = useAttempt();
  const run = live.data?.run;
  const first = live.data?.events[0]?.index ?? 0;
  const earliest = Math.max(0, (live.data?.nextIndex ?? 0) - MOST_EVENTS);
  const back = <IconButton icon={ArrowLeft} label={t("All runs")} onClick={() => go("runs")} />;
  return (
    <View
      title={run?.agentId ?? id}
      icon={back}
      about={run && id}
      tools={run && <span class={`tag ${run.status}`}>{t(run.status)}</span>}
    >
      <Loaded live={live}>
        {({ run: { turns, cwd, permission, model, tokens }, events }) => (
          <div class="timeline transcript">
            <div role="log">
              <p class="note">
                {[cwd, t(permission), model, tokens > 0 && t("{} tokens", compact(tokens))].filter(Boolean).join(" · ")}
              </p>
              {first > earliest && (
                <button type="button" class="earlier" onClick={() => setStart(earliest)}>
                  {t("Earlier output")}
                </button>
              )}
              {first > 0 && first <= earliest && (
                <p class="note">{t("All of it is printed by: agent-bus agents output {}", id)}</p>
              )}
              {turns.map((turn, index) => {
                const end = turns[index + 1]?.startedAt;
                return (
                  <Turn
                    key={turn.startedAt}
                    turn={turn}
                    events={events.filter(({ at }) => at >= turn.startedAt && !(end && at >= end))}
                  />
                );
              })}
            </div>
          </div>
        )}
      </Loaded>
      {run?.terminal && (
        <Composer
          place={id}
          placeholder={t("Follow up with {}", run.agentId)}
          onSend={(prompt) => call("agents/send", { id, prompt })}
        />
      )}
      {run && !run.terminal && (
        <div class="onlooker">
          <span class="pulse">
            <i />
            <i />
            <i />
          </span>
          {attempt.problem}
          <button
            type="button"
            disabled={attempt.busy}
            onClick={() => attempt.run(() => call("agents/cancel", { id }))}
          >
            <Square /> {t(attempt.busy ? "Stopping…" : "Cancel the run")}
          </button>
        </div>
      )}
    </View>
  );
}
