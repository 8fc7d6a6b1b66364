// Gives the person one notice for each need that is new. It runs in the background, so that it delays no send.

import { spawn } from "node:child_process";
import type { Bus } from "../../bus/layout.ts";
import { clearPersonFlag, flagPerson, isPersonFlagged } from "../../bus/participants/person-flag.ts";
import { readConfig } from "../../config/config.ts";
import { logFailure } from "../../config/failure-log.ts";
import { ensureFolder, removeFile } from "../../disk/disk.ts";
import { publishOnce } from "../../disk/publish.ts";
import type { Store } from "../../runs/store.ts";
import { sleep } from "../../sleep.ts";
import { desktopNotice } from "../../system/desktop-notice.ts";
import { exists, listNames, pathOf } from "../../system/files.ts";
import { commandFor } from "../../system/programs.ts";
import { oneLine, shorten } from "../../text.ts";
import { holdLock } from "../../wake/hold-lock.ts";
import { notifierLock, shortHash, wantsNotices } from "../../wake/notifier.ts";
import { type Need, whatNeedsYou } from "./needs-you.ts";

/** On the desktop: how long to wait for the rest of a burst, and the least time between two notices. */
const GATHER_MS = 500;
const QUIET_MS = 3_000;
const NOTIFIER_MS = 60_000;
/** How many of the user's notify commands are started before waiting a second for them to end. */
const AT_ONCE = 16;
const LINES_SHOWN = 4;

/** The time of a blocked agent's state, of a spent budget and of a branch moves on while the need stays the same. */
function keyOf({ kind, about, id, since, text }: Need): string {
  const occasion = kind === "blocked" ? text : about === "budget" || about === "work" ? "" : since;
  return shortHash(JSON.stringify([kind, about, id, occasion]));
}

/** Records the needs as told, and forgets those that have passed. Gives those that were new, with their records. */
function takeNew(store: Store, bus: Bus | undefined): { need: Need; record: string }[] {
  const { needs, problems } = whatNeedsYou(readConfig(), bus);
  const folderOf = (shared?: true): string =>
    pathOf(store.dir, "notices", shared ? "shared" : shortHash(bus?.root ?? ""));
  const all = needs.map((need) => ({ need, record: pathOf(folderOf(need.shared), keyOf(need)) }));
  const current = new Set(all.map(({ record }) => record));
  for (const folder of bus && problems.length === 0 ? [folderOf(), folderOf(true)] : [])
    for (const file of listNames(folder)) if (!current.has(pathOf(folder, file))) removeFile(pathOf(folder, file));
  return all.filter(({ record }) => !exists(record) && publishOnce({ ...store, durable: false }, record, ""));
}

/** Resolves with whether it succeeded. What it prints may hold a peer's words, and is not logged. */
function runNotifier([name = "", ...args]: readonly string[], input: string, env = {}): Promise<boolean> {
  const [program, ...leading] = commandFor(name);
  const child = spawn(program, [...leading, ...args], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "ignore", "ignore"],
    timeout: NOTIFIER_MS,
    killSignal: "SIGKILL",
    windowsHide: true,
  });
  // It need not read its input.
  child.stdin.on("error", () => {}).end(input);
  return new Promise<string | undefined>((resolve) => {
    child.on("error", ({ message }) => resolve(`could not be started (${message})`));
    child.on("exit", (code, signal) => resolve(code === 0 ? undefined : `ended with ${signal ?? `code ${code}`}`));
  }).then((failure) => {
    if (failure) logFailure("notifier", `${name} ${failure}. What needs you is shown by: agent-bus status`);
    return !failure;
  });
}

function showOnDesktop(needs: readonly Need[], bus: Bus | undefined): Promise<boolean> {
  const what = needs.length === 1 ? `${needs[0]?.who} needs you` : `${needs.length} things need you`;
  const lines = needs.slice(0, LINES_SHOWN).map(({ kind, who, text }) => `${who} (${kind}): ${shorten(text, 200)}`);
  if (needs.length > LINES_SHOWN) lines.push("See the rest with: agent-bus status");
  const { command, env } = desktopNotice(
    oneLine(`${bus?.name ?? "agent-bus"}: ${what}`),
    lines.map(oneLine).join("\n"),
  );
  return runNotifier(command, "", env);
}

/** Gives the notifiers that have not ended. */
async function tellOnce(store: Store, bus: Bus | undefined): Promise<Promise<unknown>[]> {
  const config = readConfig();
  const command = config.notify ? config.notify.command : undefined;
  if (!command) await sleep(GATHER_MS);
  if (bus) clearPersonFlag(bus);
  const fresh = wantsNotices(config) ? takeNew(store, bus) : [];
  if (fresh.length === 0) return [];
  if (!command) {
    const showing = showOnDesktop(
      fresh.map(({ need }) => need),
      bus,
    ).then((isShown) => {
      // A process with no desktop, such as cron's, must not use up the notice.
      if (!isShown) for (const { record } of fresh) removeFile(record);
    });
    await sleep(QUIET_MS);
    return [showing];
  }
  const running: Promise<unknown>[] = [];
  for (const { need } of fresh) {
    running.push(runNotifier(command, `${JSON.stringify({ ...need, root: need.shared ? undefined : bus?.root })}\n`));
    if (running.length % AT_ONCE === 0) await Promise.race([Promise.all(running.slice(-AT_ONCE)), sleep(1_000)]);
  }
  return running;
}

export async function notifyPerson(store: Store, bus: Bus | undefined): Promise<void> {
  const running: Promise<unknown>[] = [];
  ensureFolder(store, pathOf(store.dir, "notices"));
  // For the notifier that may be at work already.
  if (bus) flagPerson(bus);
  do {
    // With no bus there is no flag to leave, so each notifier looks for itself. The records keep a notice from coming twice.
    const release = bus ? holdLock(store, notifierLock(store, bus.root)) : () => {};
    if (!release) break;
    try {
      running.push(...(await tellOnce(store, bus)));
    } finally {
      release();
    }
  } while (bus && isPersonFlagged(bus));
  await Promise.all(running);
}
