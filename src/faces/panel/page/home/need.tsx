import type { VNode } from "preact";
import { oneLine, printable } from "../../../../text.ts";
import { act, useLive } from "../api.ts";
import { Composer } from "../chat/composer.tsx";
import { MessageText } from "../chat/message.tsx";
import { splitText } from "../chat/wording.ts";
import { useOverview } from "../overview.ts";
import { useAttempt } from "../parts/attempt.tsx";
import { showDialog } from "../parts/dialog.tsx";
import { Code } from "../parts/markdown.tsx";
import { useReadyOnceStill } from "../parts/still.ts";
import { linkTo } from "../place.ts";
import { LandButton } from "../runs/changes.tsx";
import { Reopen } from "../tasks/task.tsx";
import { age, t } from "../words.ts";
import { Approval } from "./approval.tsx";
import { type Need, purposeOf, useStatus } from "./status.ts";

const KINDS = {
  approval: "Wants approval",
  prompt: "At a prompt",
  ask: "Asks you",
  blocked: "Blocked",
  limit: "At a limit",
  failed: "Failed",
  unlanded: "Not landed",
} as const;

function Action({ label, action }: { label: string; action(): Promise<unknown> }): VNode {
  const attempt = useAttempt();
  const { ref, isReady } = useReadyOnceStill<HTMLButtonElement>();
  return (
    <>
      <button type="button" ref={ref} disabled={attempt.busy || !isReady} onClick={() => attempt.run(action)}>
        {label}
      </button>
      {attempt.problem}
    </>
  );
}

/** An ask to another name can only be answered under that name, in a terminal. */
function Ask({ need: { id, who, text, next } }: { need: Need }): VNode {
  const isMine = useOverview().asks.some((ask) => ask.id === id);
  const ask = useLive("thread", { id }).data?.messages.find((message) => message.id === id);
  const answer = (text: string): Promise<unknown> => act("answer", { id, ...splitText(text) });
  return (
    <>
      <div>{ask ? <MessageText message={ask} isRaw={false} /> : <p class="verbatim">{printable(text)}</p>}</div>
      {isMine ? (
        <Composer place={id} placeholder={t("Answer {}", who)} takesFocus={false} onSend={answer} />
      ) : (
        <Code text={next} />
      )}
    </>
  );
}

function FailedWake({ name }: { name: string }): VNode {
  const run = useLive("wakes", {}).data?.bindings.find((binding) => binding.name === name)?.sessionId;
  return (
    <>
      <Action label={t("Retry")} action={() => act("wake/retry", { name })} />
      {run && <a href={linkTo("runs", run)}>{t("Open the run")}</a>}
    </>
  );
}

function WaysOn({ need: { kind, about, id, next } }: { need: Need }): VNode | null {
  if (about === "wake" && kind === "failed") return <FailedWake name={id} />;
  if (about === "run")
    return (
      <>
        {kind === "unlanded" ? (
          <LandButton id={id} />
        ) : (
          <Action label={t("Dismiss")} action={() => act("agents/dismiss", { id })} />
        )}
        <a href={linkTo("runs", id)}>{t(kind === "unlanded" ? "See the changes" : "Open the run")}</a>
      </>
    );
  if (about === "task")
    return (
      <>
        <button type="button" onClick={() => showDialog(<Reopen id={id} />)}>
          {t("Retry")}
        </button>
        <a href={linkTo("tasks", id)}>{t("Task {}", id)}</a>
      </>
    );
  if (about === "budget") return <a href={linkTo("runs")}>{t("See what was spent")}</a>;
  if (about === "branch" || about === "work") return <Code text={next} />;
  return kind === "prompt" ? null : <a href={linkTo("direct", id)}>{t("Message {}", id)}</a>;
}

export function NeedCard({ need }: { need: Need }): VNode {
  const { kind, who, text, since, id } = need;
  const run = useStatus()?.runs.find(({ sessionId }) => sessionId === who);
  return (
    <article class="card need" aria-label={`${t(KINDS[kind])}: ${who}`}>
      <header>
        <span class={`tag ${kind === "failed" ? "failed" : kind === "unlanded" ? "completed" : "blocked"}`}>
          {t(KINDS[kind])}
        </span>
        <strong class="clip">{kind === "approval" ? <a href={linkTo("runs", who)}>{who}</a> : oneLine(who)}</strong>
        <time>{age(since)}</time>
      </header>
      {kind === "approval" ? (
        <>
          {run && <p class="note clip">{`${run.agentId} · ${purposeOf(run)}`}</p>}
          <Approval id={who} request={id} text={text} />
        </>
      ) : kind === "ask" ? (
        <Ask need={need} />
      ) : (
        <>
          <p class="verbatim">{printable(text)}</p>
          <div class="actions">
            <WaysOn need={need} />
          </div>
        </>
      )}
    </article>
  );
}
