import { effect, type Signal, signal } from "@preact/signals";
import { sleep } from "../../../sleep.ts";
import { call, connection } from "./api.ts";

// Drafts and choices outlive the page. The server stores them; the browser keeps a copy only until the server has it.

const PAUSE_MS = 100;

const values = new Map<string, Signal<string>>();
const unsaved = new Map<string, string>();
let prefix = "";
let isSaving = false;

export const isRecalled = signal(false);

function ifAllowed(useStorage: () => void): void {
  try {
    useStorage();
  } catch {
    // A browser may refuse storage to a frame, or have no room.
  }
}

function cell(key: string): Signal<string> {
  const value = values.get(key) ?? signal("");
  values.set(key, value);
  return value;
}

/** Empty when nothing is remembered. A component that calls this follows the value. */
export function recall(key: string): string {
  return cell(key).value;
}

export function remember(key: string, value: string): void {
  if (cell(key).peek() === value) return;
  cell(key).value = value;
  unsaved.set(key, value);
  ifAllowed(() => localStorage.setItem(prefix + key, value));
  void save();
}

/** A yes or no, which is `usual` until it is changed. */
export function rememberedChoice(key: string, usual: boolean): [boolean, (on: boolean) => void] {
  return [usual !== (recall(key) === "changed"), (on) => remember(key, on === usual ? "" : "changed")];
}

async function save(): Promise<void> {
  if (isSaving) return;
  isSaving = true;
  try {
    // Iterating a Map also visits what is added on the way.
    for (const [key, value] of unsaved) {
      await call("remember", { key, value });
      const latest = unsaved.get(key) ?? value;
      unsaved.delete(key);
      if (latest === value) ifAllowed(() => localStorage.removeItem(prefix + key));
      else unsaved.set(key, latest);
      await sleep(PAUSE_MS);
    }
  } catch {
    // The browser's copy stays, and the next change or the server's return tries again.
  } finally {
    isSaving = false;
  }
}

export async function recallAll(): Promise<void> {
  const { scope, entries } = await call("remembered", {}).catch(() => ({ scope: "", entries: [] }));
  prefix = `${scope} `;
  for (const [key, value] of entries) cell(key).value = value;
  ifAllowed(() => {
    for (const [stored, value] of Object.entries<string>(localStorage))
      if (stored.startsWith(prefix)) unsaved.set(stored.slice(prefix.length), value);
  });
  for (const [key, value] of unsaved) cell(key).value = value;
  isRecalled.value = true;
  effect(() => {
    if (connection.value === "live") void save();
  });
}
