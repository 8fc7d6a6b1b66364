import { createContext } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import { firstLine, oneLine, shorten } from "../../../../text.ts";
import type { Result } from "../api.ts";
import { go } from "../place.ts";
import { recall } from "../remembered.ts";
import { t } from "../words.ts";

export type Status = Result<"status">;
export type Need = Status["needs_you"][number];

export const StatusContext = createContext<Status | undefined>(undefined);

/** Undefined until it is known. */
export function useStatus(): Status | undefined {
  return useContext(StatusContext);
}

export const keyOf = ({ kind, about, id }: Need): string => `${kind} ${about} ${id}`;

export function purposeOf({ wokenAs, title }: Status["runs"][number]): string {
  return wokenAs ? t("Mail for {}", wokenAs) : firstLine(title);
}

export function isNotifying(): boolean {
  return recall("notify") === "on" && globalThis.Notification?.permission === "granted";
}

/** One notice from the browser for the needs that have come since the last look, unless the person is on this page. */
export function useNotices(needs: readonly Need[] | undefined): void {
  const known = useRef<ReadonlySet<string>>(undefined);
  useEffect(() => {
    if (!needs) return;
    const fresh = known.current ? needs.filter((need) => !need.quiet && !known.current?.has(keyOf(need))) : [];
    known.current = new Set(needs.map(keyOf));
    if (fresh.length === 0 || !isNotifying() || document.hasFocus()) return;
    const body = fresh.slice(0, 4).map(({ who, text }) => oneLine(`${who}: ${shorten(text, 200)}`));
    // With one tag, several tabs show one notice.
    const notice = new Notification(t("Needs you"), { body: body.join("\n"), tag: fresh.map(keyOf).join() });
    notice.onclick = () => {
      focus();
      go("home");
    };
  }, [needs]);
}
