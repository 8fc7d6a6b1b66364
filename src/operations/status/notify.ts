// Gives the person one notice for each need that is new. It runs in the background, so that it delays no send.

import { spawn } from "node:child_process";
import type { Bus } from "../../bus/layout.ts";
import { clearPersonFlag, flagPerson, isPersonFlagged } from "../../bus/participants/person-flag.ts";
import { type Config, readConfig } from "../../config/config.ts";
import { logFailure } from "../../config/failure-log.ts";
import { ensureFolder, removeFile } from "../../disk/disk.ts";
import { tryLongLock } from "../../disk/long-lock.ts";
import { publishOnce } from "../../disk/publish.ts";
import { resultOrError } from "../../errors.ts";
import { shortHash } from "../../hash.ts";
import { recentIds } from "../../runs/lifecycle.ts";
import { lastTurn } from "../../runs/run.ts";
import { readRun, type Store } from "../../runs/store.ts";
import { sleep } from "../../sleep.ts";
import { desktopNotice, expectsDesktop } from "../../system/desktop-notice.ts";
import { exists, listNames, pathOf } from "../../system/files.ts";
import { expandHome } from "../../system/paths.ts";
import { commandFor, locate } from "../../system/programs.ts";
import { oneLine, shorten } from "../../text.ts";
import { notifierLock, wantsNotices } from "../../wake/notifier.ts";
import { type Need, whatNeedsYou } from "./needs-you.ts";

/** On the desktop: how long to wait for the rest of a burst, and the least time between two notices. */
const GATHER_MS = 500;
const QUIET_MS = 3_000;
const NOTIFIER_MS = 60_000;
/** How many of the user's notify commands are started before waiting a second for them to end. */
const AT_ONCE = 16;
const LINES_SHOWN = 4;

/** What tells this occasion of a need from the next. The time of some needs moves on while they stay the same. */
function occasionOf(store: Store, { kind, about, since, text }: Need): string {
  if (kind === "blocked") return text;
  if (about !== "budget") return since;
  // No turn begins while the budget is spent, so after a new turn it is spent anew.
  const [latest] = recentIds(store, 1).flatMap((id) => readRun(store, id) ?? []);
  return latest ? lastTurn(latest).startedAt : "";
}

/** Forgets the needs that have passed. Gives those that are new, each with the file that is to record it as told. */
function findNew(store: Store, bus: Bus | undefined): { need: Need; record: string }[] {
  const folderOf = (shared?: true): string =>
    pathOf(store.dir, "notices", shared || !bus ? "shared" : shortHash(bus.root));
  // Listed first: the notifier of another bus may record a need that came after we looked.
  const told = [folderOf(), folderOf(true)].flatMap((folder) => listNames(folder).map((file) => pathOf(folder, file)));
  const { needs, problems } = whatNeedsYou(readConfig(), bus);
  const all = needs.map((need) => {
    const key = JSON.stringify([need.kind, need.about, need.id, occasionOf(store, need)]);
    return { need, record: pathOf(folderOf(need.shared), shortHash(key)) };
  });
  const current = new Set(all.map(({ record }) => record));
  if (problems.length === 0) for (const record of told) if (!current.has(record)) removeFile(record);
  // Or it would be news once the pause has ended.
  for (const { need, record } of all) if (need.quiet && !exists(record)) recordAsTold(store, record);
  return all.filter(({ record }) => !exists(record));
}

/** False when another notifier was first. Called just before each notice, so that a kill loses one at most. */
function recordAsTold(store: Store, record: string): boolean {
  return publishOnce({ ...store, durable: false }, record, "");
}

/** Resolves with whether it succeeded. What it prints may hold a peer's words, and is not logged. */
function runNotifier(
  [name = "", ...args]: readonly string[],
  input: string,
  env = {},
  isExpectedToWork = true,
): Promise<boolean> {
  // A desktop app gives its servers a PATH that lacks the usual install folders.
  const [program, ...leading] = commandFor(locate(expandHome(name)) ?? expandHome(name));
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
    if (failure && isExpectedToWork)
      logFailure("notifier", `${name} ${failure}. What needs you is shown by: agent-bus status --all`);
    return !failure;
  });
}

function showOnDesktop(needs: readonly Need[], bus: Bus | undefined): Promise<boolean> {
  const what = needs.length === 1 ? `${needs[0]?.who} needs you` : `${needs.length} things need you`;
  const lines = needs.slice(0, LINES_SHOWN).map(({ kind, who, text }) => `${who} (${kind}): ${shorten(text, 200)}`);
  if (needs.length > LINES_SHOWN) lines.push("See the rest with: agent-bus status --all");
  const { command, env } = desktopNotice(
    oneLine(`${bus?.name ?? "agent-bus"}: ${what}`),
    lines.map(oneLine).join("\n"),
  );
  return runNotifier(command, "", env, expectsDesktop());
}

const commandOf = ({ notify }: Config) => (notify ? notify.command : undefined);

/** False when it cannot be removed. Any agent can see to that, so it must not hold a notice back. */
function clearFlag(bus: Bus): boolean {
  return !(resultOrError(() => clearPersonFlag(bus)) instanceof Error);
}

/** Gives the notifiers that have not ended. */
async function tellOnce(store: Store, bus: Bus | undefined, config: Config): Promise<Promise<unknown>[]> {
  const command = commandOf(config);
  const found = wantsNotices(config) ? findNew(store, bus) : [];
  if (!command) {
    const fresh = found.filter(({ record }) => recordAsTold(store, record));
    if (fresh.length === 0) return [];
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
  for (const { need, record } of found) {
    if (!recordAsTold(store, record)) continue;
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
  let canTrustFlag = false;
  do {
    // With no bus there is no flag to leave, so each notifier looks for itself. The records keep a notice from coming twice.
    const release = bus ? tryLongLock(store, notifierLock(store, bus.root)) : () => {};
    if (!release) break;
    try {
      const config = readConfig();
      if (!commandOf(config)) await sleep(GATHER_MS);
      canTrustFlag = !!bus && clearFlag(bus);
      running.push(...(await tellOnce(store, bus, config)));
    } finally {
      release();
    }
  } while (bus && canTrustFlag && isPersonFlagged(bus));
  await Promise.all(running);
}
