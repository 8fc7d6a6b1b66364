import { type Signal, signal } from "@preact/signals";
import { sleep } from "../../../sleep.ts";
import { call, connection } from "./api.ts";

// Drafts and choices outlive the page. The server stores them; the browser keeps a copy only until the server has it.

const PAUSE_MS = 100;
const FOLLOW_MS = 1_000;

const values = new Map<string, Signal<string>>();
const unsaved = new Map<string, string>();
let prefix = "";
let isSaving = false;
let edits = 0;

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
  edits++;
  cell(key).value = value;
  unsaved.set(key, value);
  ifAllowed(() => localStorage.setItem(prefix + key, value));
  void save();
}

/** A yes or no, which is `usual` until it is changed. */
export function rememberedChoice(key: string, usual: boolean): [boolean, (on: boolean) => void] {
  return [usual !== (recall(key) === "changed"), (on) => remember(key, on === usual ? "" : "changed")];
}

async function saveOne(key: string, value: string): Promise<void> {
  await call("remember", { key, value });
  const latest = unsaved.get(key) ?? value;
  unsaved.delete(key);
  if (latest === value) ifAllowed(() => localStorage.removeItem(prefix + key));
  else unsaved.set(key, latest);
}

async function save(): Promise<void> {
  if (isSaving) return;
  isSaving = true;
  // Iterating a Map also visits what is added on the way.
  for (const [key, value] of unsaved) {
    // The browser's copy stays for the next try, and one value that is refused holds up no other.
    await saveOne(key, value).catch(() => {});
    await sleep(PAUSE_MS);
  }
  isSaving = false;
}

/** Takes what the server has, apart from what this page has changed and the server may not know yet. */
async function load(): Promise<void> {
  const [editsBefore, own] = [edits, new Set(unsaved.keys())];
  const { scope, entries } = await call("remembered", {});
  if (!prefix) {
    prefix = `${scope} `;
    ifAllowed(() => {
      for (const [stored, value] of Object.entries<string>(localStorage))
        if (stored.startsWith(prefix)) unsaved.set(stored.slice(prefix.length), value);
    });
    for (const [key, value] of unsaved) cell(key).value = value;
  }
  if (edits !== editsBefore) return;
  const stored = new Map(entries);
  for (const key of new Set([...values.keys(), ...stored.keys()]))
    if (!own.has(key) && !unsaved.has(key)) cell(key).value = stored.get(key) ?? "";
}

/** Follows the server, so that no other tab or panel writes over a draft that it has never seen. */
export async function followRemembered(): Promise<never> {
  for (;;) {
    if (!document.hidden || !isRecalled.value) await load().catch(() => {});
    if (connection.value === "live") {
      isRecalled.value = true;
      void save();
    }
    await sleep(FOLLOW_MS);
  }
}

addEventListener("focus", () => void (isRecalled.value && load().catch(() => {})));
