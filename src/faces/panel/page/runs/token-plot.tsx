import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { inDollars } from "../../../../text.ts";
import { call, type Result } from "../api.ts";
import { useStatus } from "../home/status.ts";
import { recall, remember } from "../remembered.ts";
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
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

const MEASURES = {
  tokens: { label: "Tokens", cap: "tokensPerDay", least: 10, format: compact },
  usd: { label: "Dollars", cap: "usdPerDay", least: 0.01, format: inDollars },
} as const;

/** Asks again when `revision` changes, and every few seconds, since the answer comes from every recent run. */
function useSpending(since: number, revision: string): Result<"agents/spending"> | undefined {
  const [spending, setSpending] = useState<Result<"agents/spending">>();
  useEffect(() => {
    let wanted = true;
    // The list below fails for the same reasons, and says so.
    const ask = (): unknown =>
      call("agents/spending", { since }).then(
        (spending) => wanted && setSpending(spending),
        () => {},
      );
    const timer = setInterval(ask, 10_000);
    ask();
    return () => {
      wanted = false;
      clearInterval(timer);
    };
  }, [since, revision]);
  return spending;
}

export function TokenPlot({ revision }: { revision: string }): VNode {
  const { tokensPerDay, usdPerDay } = useStatus()?.spent ?? {};
  const hasBudget = (tokensPerDay ?? usdPerDay) !== undefined;
  // A budget is for a day, so its line is drawn where a bar is a day.
  const range = RANGES.find(({ label }) => label === recall("plot range")) ?? RANGES[hasBudget ? 1 : 0];
  const measure =
    (recall("plot measure") || (hasBudget && tokensPerDay === undefined ? "usd" : "")) === "usd" ? "usd" : "tokens";
  const { cap, least, format } = MEASURES[measure];
  const starts = barStarts(range);
  const [since = 0] = starts;
  const { spent: lines = [], unreported = 0, budget, lastDay } = useSpending(since, revision) ?? {};
  const limit = budget?.[cap];
  const line = range.unit === "day" ? limit : undefined;

  const agents = [...new Set(lines.map(({ agent }) => agent))].sort();
  const colour = (agent: string): Record<string, number | undefined> => ({
    "--hue": HUES[agents.indexOf(agent) % HUES.length],
  });
  const spent = (
    agent: string | undefined,
    from: number,
    to = Number.POSITIVE_INFINITY,
    of: keyof typeof MEASURES = measure,
  ): number =>
    lines.reduce(
      (sum, each) => (each.at >= from && each.at < to && each.agent === (agent ?? each.agent) ? sum + each[of] : sum),
      0,
    );
  const top = ceiling(
    Math.max(least, line ?? 0, ...starts.map((start, index) => spent(undefined, start, starts[index + 1]))),
  );
  const label = (time: number): string =>
    range.unit === "hour" ? clock(time) : formatTime(time, { month: "short", day: "numeric" });
  const labelEvery = range.bars > 7 ? 6 : 2;
  const usd = spent(undefined, since, undefined, "usd");

  return (
    <figure class="card plot">
      <header>
        <strong class="spacer">
          {t("In all: {} tokens", compact(spent(undefined, since, undefined, "tokens")))}
          {usd > 0 && ` · ${inDollars(usd)}`}
        </strong>
        <select
          aria-label={t("Measure")}
          value={measure}
          onChange={(event) => remember("plot measure", event.currentTarget.value)}
        >
          {Object.entries(MEASURES).map(([value, { label }]) => (
            <option key={value} value={value}>
              {t(label)}
            </option>
          ))}
        </select>
        <select
          aria-label={t("Period")}
          value={range.label}
          onChange={(event) => remember("plot range", event.currentTarget.value)}
        >
          {RANGES.map(({ label }) => (
            <option key={label} value={label}>
              {t(label)}
            </option>
          ))}
        </select>
      </header>
      <div class="chart" hidden={lines.length === 0}>
        <div class="axis">
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{format(tick)}</span>
          ))}
        </div>
        <div class="bars">
          {starts.map((start, index) => (
            <div key={start} data-label={(range.bars - 1 - index) % labelEvery === 0 ? label(start) : undefined}>
              {agents.map((agent) => {
                const amount = spent(agent, start, starts[index + 1]);
                const title = `${label(start)} · ${agent} · ${measure === "usd" ? inDollars(amount) : amount.toLocaleString()}`;
                return (
                  amount > 0 && (
                    <i key={agent} title={title} style={{ ...colour(agent), height: `${(100 * amount) / top}%` }} />
                  )
                );
              })}
            </div>
          ))}
          {line !== undefined && (
            <span class="budget" style={{ bottom: `${(100 * line) / top}%` }}>
              {t("Budget")}
            </span>
          )}
        </div>
      </div>
      <figcaption>
        {lines.length === 0 && <span class="note">{t("No tokens were reported in this period.")}</span>}
        {agents.map((agent) => (
          <span key={agent}>
            <i style={colour(agent)} /> {agent} <strong>{format(spent(agent, since))}</strong>
          </span>
        ))}
        {limit !== undefined && lastDay && (
          <span>{t("Last 24 hours: {} of {}", format(lastDay[measure]), format(limit))}</span>
        )}
        {unreported > 0 && <span class="note">{t("Turns that reported no usage: {}", unreported)}</span>}
        <span class="note">{t("Live sessions are not counted. Dollars are only those that a CLI reports.")}</span>
      </figcaption>
    </figure>
  );
}
