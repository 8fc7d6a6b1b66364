import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Result } from "./api.ts";

export type Overview = Result<"overview">;

export const OverviewContext = createContext<Overview>(undefined as never);

export function useOverview(): Overview {
  return useContext(OverviewContext);
}

/** Where the person's unread mail from a `#group` or sender stands. */
export function unreadIn({ unread }: Overview, address: string): number {
  return unread.find(([place]) => place === address)?.[1] ?? 0;
}
