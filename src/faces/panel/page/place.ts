import { effect, type Signal, signal } from "@preact/signals";

function parse(): string[] {
  try {
    return location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** For something that opens over or beside the view. When it closes, the focus goes back to what opened it. */
function overlay<T>(closed: T): Signal<T> {
  const state = signal(closed);
  let opener: Element | null = null;
  effect(() => {
    if (state.value !== closed) opener = document.activeElement;
    else if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  });
  return state;
}

/** The view in the address bar: `#/group/team` is `["group", "team"]`. */
export const place = signal(parse());
/** The message whose thread is open beside the view. */
export const openThread = overlay<string | undefined>(undefined);
/** Whether the sidebar covers the view, where there is no room for both. */
export const menuOpen = overlay(false);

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

/** Goes to an address, with this thread open beside its view. */
export function returnTo(address: string, thread: string | undefined): void {
  if (address !== location.hash) history.pushState(null, "", address || linkTo());
  place.value = parse();
  openThread.value = thread;
}

/** Gives the present view a new address, adding no step for Back. */
export function readdress(...parts: readonly string[]): void {
  history.replaceState(null, "", linkTo(...parts));
  place.value = parse();
}

/** A message's place in a conversation is the last part of the address, after this mark. No name can start so. */
export const AT = "~";
