import { ArrowLeft, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../../text.ts";
import { act, call } from "../api.ts";
import { Composer } from "../chat/composer.tsx";
import { Approval } from "../home/approval.tsx";
import { useOverview } from "../overview.ts";
import { confirmThen } from "../parts/dialog.tsx";
import { IconButton, Loaded, View } from "../parts/frame.tsx";
import { go, linkTo } from "../place.ts";
import { compact, describeFailure, t } from "../words.ts";
import { Changes } from "./changes.tsx";
import { MOST_EVENTS, type Transcript, useTranscript } from "./transcript.ts";
import { Turn } from "./turn.tsx";

/** What can be done with the run as it stands. */
function WayOn({ run }: { run: Transcript["run"] }): VNode {
  const { sessionId: id, agentId, terminal, wokenAs, task, worktree } = run;
  const isHere = run.bus === useOverview().bus.root;
  const cancel = (): void =>
    confirmThen(t("Stop {}?", id), t("The agent is stopped. What it has written stays."), t("Stop the run"), () =>
      act("agents/cancel", { id }),
    );
  if (!terminal)
    return (
      <div class="onlooker">
        <span class="pulse">
          <i />
          <i />
          <i />
        </span>
        <button type="button" onClick={cancel}>
          <Square /> {t("Cancel the run")}
        </button>
      </div>
    );
  if (wokenAs)
    return (
      <p class="onlooker">
        {t("Mail for {} started this run.", wokenAs)}
        {isHere && <a href={linkTo("direct", wokenAs)}>{t("Message {}", wokenAs)}</a>}
      </p>
    );
  if (task)
    return (
      <p class="onlooker">{isHere ? <a href={linkTo("tasks", task)}>{t("Task {}", task)}</a> : t("Task {}", task)}</p>
    );
  if (worktree?.closed)
    return (
      <p class="onlooker">
        {t(worktree.closed === "landed" ? "Its changes have been landed." : "Its changes have been discarded.")}
      </p>
    );
  return (
    <Composer
      place={id}
      placeholder={t("Follow up with {}", agentId)}
      onSend={(prompt) => call("agents/send", { id, prompt })}
    />
  );
}

export function Run({ id }: { id: string }): VNode {
  const [start, setStart] = useState<number>();
  const { data, error } = useTranscript(id, start);
  const run = data?.run;
  const first = data?.events[0]?.index ?? 0;
  const earliest = Math.max(0, (data?.nextIndex ?? 0) - MOST_EVENTS);
  const back = <IconButton icon={ArrowLeft} label={t("All runs")} onClick={() => go("runs")} />;
  return (
    <View
      title={run?.agentId ?? id}
      icon={back}
      about={run && id}
      tools={run && <span class={`tag ${run.status}`}>{t(run.status)}</span>}
    >
      <Loaded live={data ? { data } : error ? { error } : {}}>
        {({ run: { turns, cwd, permission, model, tokens, worktree, terminal, task }, events }) => (
          <div class="timeline transcript">
            <div role="log">
              <p class="note">
                {oneLine(
                  [cwd, worktree?.branch, t(permission), model, tokens > 0 && t("{} tokens", compact(tokens))]
                    .filter(Boolean)
                    .join(" · "),
                )}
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
                    id={id}
                    number={index + 1}
                    turn={turn}
                    events={events.filter(({ at }) => at >= turn.startedAt && !(end && at >= end))}
                  />
                );
              })}
              {run?.approval && (
                <section class="card" key={run.approval.id} aria-label={t("Wants approval")}>
                  <Approval id={id} request={run.approval.id} text={run.approval.text} />
                </section>
              )}
              {worktree && !worktree.closed && terminal && <Changes key={turns.length} id={id} canLand={!task} />}
              {error && (
                <p class="problem" role="alert">
                  {describeFailure(error)} {t("The page keeps trying.")}
                </p>
              )}
            </div>
          </div>
        )}
      </Loaded>
      {run && <WayOn run={run} />}
    </View>
  );
}
