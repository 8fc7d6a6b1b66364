import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, type Result } from "../api.ts";
import { clock, compact, formatTime, t } from "../words.ts";

const RANGES = [
  { label: "24 hours", unit: "hour", bars: 24 },
  { label: "7 days", unit: "day", bars: 7 },
  { label: "30 days", unit: "day", bars: 30 },
] as const;
type Range = (typeof RANGES)[number];

const HUES = [275, 175, 65, 345, 230, 135, 25, 310];

/** When each bar starts, by the local calendar, whose days are not all 24 hours long. */
function barStarts({ unit, bars }: Range): number[] {
  return Array.from({ length: bars }, (_, index) => {
    const [date, back] = [new Date(), bars - 1 - index];
    if (unit === "hour") return date.setMinutes(0, 0, 0) - back * 3_600_000;
    return new Date(date.getFullYear(), date.getMonth(), date.getDate() - back).getTime();
  });
}

/** The round number at the top of the axis. */
function ceiling(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** Asks again only when `revision` changes, since the answer comes from every stored run. */
export function TokenPlot({ revision }: { revision: string }): VNode {
  const [range, setRange] = useState<Range>(RANGES[0]);
  const [{ turns, unreported }, setSpending] = useState<Result<"agents/spending">>({ turns: [], unreported: 0 });
  const starts = barStarts(range);
  const [since = 0] = starts;
  useEffect(() => {
    let wanted = true;
    // The list below fails for the same reasons, and says so.
    call("agents/spending", { since }).then(
      (spending) => wanted && setSpending(spending),
      () => {},
    );
    return () => {
      wanted = false;
    };
  }, [since, revision]);

  const agents = [...new Set(turns.map(({ agent }) => agent))].sort();
  const colour = (agent: string): Record<string, number | undefined> => ({
    "--hue": HUES[agents.indexOf(agent) % HUES.length],
  });
  const spent = (agent: string | undefined, from: number, to = Number.POSITIVE_INFINITY): number =>
    turns.reduce(
      (sum, turn) =>
        turn.at >= from && turn.at < to && turn.agent === (agent ?? turn.agent) ? sum + turn.tokens : sum,
      0,
    );
  const top = ceiling(Math.max(...starts.map((start, index) => spent(undefined, start, starts[index + 1]))));
  const label = (time: number): string =>
    range.unit === "hour" ? clock(time) : formatTime(time, { month: "short", day: "numeric" });
  const labelEvery = range.bars > 7 ? 6 : 2;

  return (
    <figure class="card plot">
      <header>
        <strong>{t("Tokens by agent")}</strong>
        <select
          aria-label={t("Period")}
          onChange={(event) => setRange(RANGES[event.currentTarget.selectedIndex] ?? range)}
        >
          {RANGES.map(({ label }) => (
            <option key={label}>{t(label)}</option>
          ))}
        </select>
      </header>
      <div class="chart" hidden={turns.length === 0}>
        <div class="axis">
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{compact(tick)}</span>
          ))}
        </div>
        <div class="bars">
          {starts.map((start, index) => (
            <div key={start} data-label={(range.bars - 1 - index) % labelEvery === 0 ? label(start) : undefined}>
              {agents.map((agent) => {
                const tokens = spent(agent, start, starts[index + 1]);
                const title = `${label(start)} · ${agent} · ${tokens.toLocaleString()}`;
                return (
                  tokens > 0 && (
                    <i key={agent} title={title} style={{ ...colour(agent), height: `${(100 * tokens) / top}%` }} />
                  )
                );
              })}
            </div>
          ))}
        </div>
      </div>
      <figcaption>
        {turns.length === 0 && <span class="note">{t("No tokens were reported in this period.")}</span>}
        {agents.map((agent) => (
          <span key={agent}>
            <i style={colour(agent)} /> {agent} <strong>{compact(spent(agent, since))}</strong>
          </span>
        ))}
        {unreported > 0 && <span class="note">{t("Turns that reported no usage: {}", unreported)}</span>}
      </figcaption>
    </figure>
  );
}
