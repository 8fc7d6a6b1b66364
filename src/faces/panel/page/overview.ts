import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Result } from "./api.ts";

export type Overview = Result<"overview">;

export const OverviewContext = createContext<Overview>(undefined as never);

export function useOverview(): Overview {
  return useContext(OverviewContext);
}

export type Group = Overview["groups"][number];

/** The person's unread mail from a `#group` or sender. */
export function unreadIn({ unread }: Overview, address: string): Overview["unread"][number] | undefined {
  return unread.find((each) => each.address === address);
}

/** Under the name that it has now. Undefined once it is deleted. */
export function useGroup(id: string | undefined): Group | undefined {
  return useOverview().groups.find((group) => group.id === id);
}

/** How many conversations the sidebar lists, once the person has asked for more. */
export const conversationsListed = signal<number | undefined>(undefined);
