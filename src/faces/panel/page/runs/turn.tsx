import { Brain, CornerDownRight, Wrench } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { StoredEvent } from "../../../../runs/output.ts";
import type { Ending, TurnRecord } from "../../../../runs/run.ts";
import { oneLine, printable, shorten } from "../../../../text.ts";
import { call, type Result } from "../api.ts";
import { CopyButton } from "../parts/copy.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { age, clock, type Phrase, t } from "../words.ts";
import { joinProse } from "./transcript.ts";

const RETRY_MS = 1_000;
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

const WAYS_ON: Partial<Record<NonNullable<Ending["cause"]>, Phrase>> = {
  login: "Log in to the agent in a terminal, then try again.",
  usage_limit: "The agent has reached its usage limit. Try again later, or use another agent.",
  too_long: "The conversation has grown too long. Start a new run.",
};

function Why({ ending: { status, error, cause, resetsAt, denied = [] } }: { ending: Ending }): VNode {
  const wayOn = cause && WAYS_ON[cause];
  return (
    <>
      {denied.map((what) => (
        <p class="note" key={what}>
          {t("Denied: {}", oneLine(what))}
        </p>
      ))}
      {status !== "completed" && (
        <p class="problem verbatim">
          {[printable(error ?? t(status)), wayOn && t(wayOn), resetsAt && t("The limit ends {}.", age(resetsAt))]
            .filter(Boolean)
            .join("\n")}
        </p>
      )}
    </>
  );
}

function Rest({ file }: { file: string | undefined }): VNode | null {
  return file ? <p class="note">{t("All of it is in {}", file)}</p> : null;
}

interface TurnProps {
  id: string;
  number: number;
  turn: TurnRecord;
  events: StoredEvent[];
}

export function Turn({ id, number, turn: { title, startedAt, ending }, events }: TurnProps): VNode {
  const [texts, setTexts] = useState<Result<"agents/texts">>();
  const [failures, setFailures] = useState(0);
  // The supervisor stores the prompt before the first event, and the answer before the end.
  useEffect(() => {
    const tryAgain = (): void => void setTimeout(() => setFailures((count) => count + 1), RETRY_MS);
    call("agents/texts", { id, turn: number }).then(setTexts, tryAgain);
  }, [events.length > 0, !!ending, failures]);
  const prompt = texts?.prompt.text || title;
  const answer = ending && texts?.answer.text.trim();
  const shown = joinProse(events).filter(({ type, text }) =>
    type === "error" ? text !== ending?.error : type !== "status" || text !== ending?.status,
  );
  const prose = shown.flatMap(({ type, text }) => (type === "text" ? [text] : []));
  const isAnswerShown = !answer || prose.join("\n").includes(answer) || prose.join("").includes(answer);
  // Where only the answer's end is among the loaded events, the whole takes its place.
  const last = shown.findLast(({ type }) => type === "text");
  const partial = !isAnswerShown && last && answer.endsWith(last.text.trim()) ? last : undefined;
  return (
    <>
      <div class="prompt">
        <p class="verbatim">{printable(prompt)}</p>
        <time>{clock(startedAt)}</time>
      </div>
      <Rest file={texts?.prompt.textFile} />
      {shown.map((event) => event !== partial && <Event key={event.index} event={event} />)}
      {!isAnswerShown && <Markdown text={answer} />}
      <Rest file={ending && texts?.answer.textFile} />
      {answer && !texts?.answer.textFile && (
        <CopyButton label={t("Copy the answer")} text={() => texts?.answer.text ?? ""} />
      )}
      {ending && <Why ending={ending} />}
    </>
  );
}
