import { signal } from "@preact/signals";

function parse(): string[] {
  try {
    return location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** The view in the address bar: `#/group/team` is `["group", "team"]`. */
export const place = signal(parse());
/** The message whose thread is open beside the view. */
export const openThread = signal<string | undefined>(undefined);
/** Whether the sidebar covers the view, where there is no room for both. */
export const menuOpen = signal(false);

addEventListener("hashchange", () => {
  place.value = parse();
  openThread.value = undefined;
  menuOpen.value = false;
});

export function linkTo(...parts: readonly string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: readonly string[]): void {
  location.hash = linkTo(...parts);
}
