// Fits sections of text on one screen.

import { next, type View } from "../text/view.ts";
import { heightOf } from "../text/width.ts";

export interface Entry {
  readonly short: readonly string[];
  /** The lines to show where there is room. */
  readonly whole?: readonly string[];
}

export interface Section {
  readonly title: string;
  readonly entries: readonly Entry[];
}

interface Page {
  readonly head: readonly string[];
  /** The most important first. */
  readonly sections: readonly Section[];
  readonly foot: readonly string[];
}

/**
 * Cuts the later sections down to two entries each, then shortens the entries of the first, then empties the
 * later ones, and only then hides entries of the first. Each cut says how much it hides, and gives `seeAll`, the command that shows everything.
 */
export function fit({ head, sections, foot }: Page, room: number, seeAll: string, view: View): string[] {
  const parts = sections.map(({ title, entries }) => ({
    title,
    total: entries.length,
    shown: entries.slice(0, room).map((entry) => ({ entry, lines: entry.whole ?? entry.short })),
  }));
  const draw = (): string[] => {
    const isShortened = parts.some(({ shown }) =>
      shown.some(({ entry, lines }) => lines.length < (entry.whole?.length ?? 0)),
    );
    const body = parts.flatMap(({ title, total, shown }, index) => {
      const hidden = total - shown.length;
      const hint = hidden > 0 ? `${hidden} more` : index === 0 && isShortened && "In full";
      const rest = hint ? [`  ${next(view, hint, seeAll)}`] : [];
      if (shown.length === 0) return rest.map((line) => view.bold(title) + line);
      return [view.bold(title), ...shown.flatMap(({ lines }) => lines), ...rest];
    });
    return [...head, ...body, ...foot];
  };
  const isTooTall = (): boolean => room !== Number.POSITIVE_INFINITY && heightOf(draw(), view) > room;
  const cut = (some: typeof parts, least: number): void => {
    for (const { shown } of some.toReversed()) while (shown.length > least && isTooTall()) shown.pop();
  };
  const [first, later] = [parts.slice(0, 1), parts.slice(1)];
  // In a section of three, the line that says "1 more" would save nothing.
  cut(
    later.filter(({ total }) => total > 3),
    2,
  );
  const tallestFirst = first.flatMap(({ shown }) => shown).sort((a, b) => b.lines.length - a.lines.length);
  for (const each of tallestFirst) if (isTooTall()) each.lines = each.entry.short;
  cut(later, 0);
  cut(first, 1);
  return draw();
}
