// Starts a run for the mail that waits. finish.ts deals with its end.

import { logEvents } from "../bus/log.ts";
import { Claims } from "../bus/mail/claims.ts";
import type { Message } from "../bus/mail/message.ts";
import { clearFlag, forgetOwnReplies, setFlag } from "../bus/mail/wake-flags.ts";
import { type Config, readConfig } from "../config/config.ts";
import { logFailure } from "../config/failure-log.ts";
import { isOurs } from "../disk/lock.ts";
import { waitFor } from "../disk/watch.ts";
import type { ErrorCode } from "../error-codes.ts";
import { explain } from "../errors.ts";
import { lowest } from "../permission.ts";
import { overBudget } from "../runs/budget.ts";
import { runningRuns } from "../runs/lifecycle.ts";
import { busEnvironmentFor } from "../runs/participant.ts";
import { isPaused } from "../runs/pause.ts";
import { replyAddress, saveUnsent } from "../runs/replies.ts";
import type { Run } from "../runs/run.ts";
import { startRun } from "../runs/start.ts";
import { activeFolder } from "../runs/store.ts";
import type { Binding } from "./bindings.ts";
import { confirmStart, finishOpenWake } from "./finish.ts";
import { mayReleaseHeld, releasingHeld } from "./held.ts";
import { type Ledger, type OpenWake, recentWakes, type Sleeper, type Wake } from "./ledger.ts";
import { hopLimit, whyNotWoken } from "./limits.ts";
import { idsOf, readWaiting, setTaken, stillUnread, type WaitingMail } from "./mail.ts";
import { givingUp } from "./outbox.ts";
import { messagesThatFitPrompt, promptFor } from "./prompt.ts";

/** Refusals that came up since we looked. The next look waits for them, or tells of them. */
const SEEN_AT_NEXT_STEP: readonly ErrorCode[] = ["too_many_runs", "paused", "over_budget"];

const messagesOf = (waiting: readonly WaitingMail[]): Message[] => waiting.map(({ message }) => message);
const mostHops = (waiting: readonly WaitingMail[]): number =>
  waiting.reduce((most, { sender }) => Math.max(most, sender.hops), 0);

function untried({ ledger }: Sleeper, waiting: readonly WaitingMail[]): WaitingMail[] {
  const tried = new Set(ledger.tried);
  return waiting.filter(({ calls, message }) => calls && !tried.has(message.id));
}

export function hasNewMail(sleeper: Sleeper, binding: Binding): boolean {
  return mayReleaseHeld(readConfig(), sleeper) || untried(sleeper, readWaiting(sleeper, binding)).length > 0;
}

/** Takes one step for the mail that waits. False when none calls for one. */
export async function wakeOnce(config: Config, sleeper: Sleeper, binding: Binding): Promise<boolean> {
  const { store, bus, name } = sleeper;
  if (mayReleaseHeld(config, sleeper)) {
    sleeper.save(releasingHeld(sleeper.ledger));
    clearFlag(bus, "held", name);
  }
  if (sleeper.ledger.held) setFlag(bus, "held", name);
  const waiting = readWaiting(sleeper, binding);
  const fresh = untried(sleeper, waiting);
  if (fresh.length === 0) return false;
  const isLoop = ({ sender }: WaitingMail): boolean => sender.hops >= config.wake.maxHops;
  const loops = fresh.filter(isLoop);
  const endOfLoop = loops.length > 0 && hopLimit(config, name, mostHops(loops));
  const isOverBudget = overBudget(config, store) !== undefined;
  const limit = whyNotWoken(config, store, name, sleeper.ledger);
  // The person may raise the limit while we wait.
  const hasSlot = (): boolean => runningRuns(store).length < readConfig().agents.maxConcurrent;
  if (endOfLoop) sleeper.save(stoppedByLimit(sleeper, messagesOf(loops), endOfLoop));
  else if (limit) tellOfLimit(sleeper, messagesOf(fresh), limit, isOverBudget);
  else if (!hasSlot())
    await waitFor(
      () => [activeFolder(store)],
      () => hasSlot() || isPaused(bus.root) || undefined,
    );
  else {
    // Mail whose run failed comes again with the next, and what was said in between gives the context.
    const owed = new Set([...fresh, ...waiting.filter((each) => each.calls && !isLoop(each))]);
    const ceiling = lowest(binding.permission, config.agents.maxPermission);
    const permission = [...owed].reduce((level, { sender }) => lowest(level, sender.permission), ceiling);
    // Context from a sender that may do less stays unread, so that it neither steers the run nor lowers it.
    const context = waiting.filter(({ sender }) => lowest(sender.permission, permission) === permission);
    const chosen = messagesThatFitPrompt([...new Set([...owed, ...context.toReversed()])]);
    await run(config, sleeper, binding, chosen, owed, { at: Date.now(), hops: mostHops(fresh) + 1, permission });
  }
  return true;
}

/** More mail that meets a limit before the next wake is the same problem, and keeps its time. */
function stoppedByLimit(
  sleeper: Sleeper,
  messages: readonly Message[],
  text: string,
  toTell = messages,
): Partial<Ledger> {
  const { problem, problemKind, problemAt = 0, wakes, tried } = sleeper.ledger;
  const isKnown =
    problem &&
    problemKind === "limit" &&
    problemAt >= (wakes.at(-1)?.at ?? 0) &&
    stillUnread(sleeper, tried).length > 0;
  return { ...givingUp(sleeper, messages, "limit", text, { toTell }), ...(isKnown && { problemAt }) };
}

/** A sender of notes is told once, so that one which replies to every message is not kept going by ours. */
function tellOfLimit(sleeper: Sleeper, messages: readonly Message[], text: string, isHeld: boolean): void {
  const { told = [], held } = sleeper.ledger;
  const toTell = messages.filter((message) => message.kind === "ask" || !told.includes(replyAddress(message)));
  sleeper.save({
    ...stoppedByLimit(sleeper, messages, text, toTell),
    ...(isHeld && { held: stillUnread(sleeper, held, messages) }),
    told: [...new Set([...told, ...messages.map(replyAddress)])],
  });
}

async function run(
  config: Config,
  sleeper: Sleeper,
  binding: Binding,
  chosen: readonly WaitingMail[],
  owed: ReadonlySet<WaitingMail>,
  wake: Wake,
): Promise<void> {
  const { bus, name } = sleeper;
  // Claimed and not yet read: no other reader takes them, and they come again unless the run completes.
  const claims = new Claims(bus, name);
  try {
    const handed = chosen.filter(({ message }) => {
      const attempt = claims.take(`${message.id}.json`, message);
      if (attempt === "inherited") message.redelivered = true;
      return isOurs(attempt);
    });
    if (untried(sleeper, handed).length === 0) return;
    const callers = messagesOf(handed.filter((each) => owed.has(each)));
    const open = { handed: idsOf(messagesOf(handed)), owed: idsOf(callers) };
    forgetOwnReplies(bus, name);
    setTaken(bus, name, [...open.handed, ...stillUnread(sleeper, sleeper.ledger.withdrawn)]);
    setFlag(bus, "open", name);
    const failure = start(config, sleeper, binding, handed, open, wake);
    if (!failure) {
      await finishOpenWake(sleeper, claims);
    } else if (!SEEN_AT_NEXT_STEP.includes(failure.code)) {
      logFailure("waker", failure, { bus: bus.root, who: name });
      const text = `${name} could not be woken, and the mail waits in its inbox.\n${failure.message}`;
      // It counts against the hourly limit, as a run that failed does.
      const wakes = [...recentWakes(sleeper.ledger), { ...wake, endedAt: wake.at }];
      sleeper.save({ ...givingUp(sleeper, callers, "failed", text, { wake }), wakes, told: undefined });
    }
  } finally {
    claims.close(sleeper.ledger.open ? "some" : "none");
  }
}

/** Starts the run, or gives the reason why it was refused. The ledger has the run's id before the run exists. */
function start(config: Config, sleeper: Sleeper, binding: Binding, handed: WaitingMail[], open: OpenWake, wake: Wake) {
  const { store, bus, name, ledger } = sleeper;
  const { agent, cwd, model, allow, ask } = binding;
  const { permission, hops } = wake;
  const { resume } = ledger;
  const isAllowed = lowest(permission, resume?.permission ?? ledger.wakes.at(-1)?.permission) === permission;
  const resumed = isAllowed && resume?.agent === agent && resume.cwd === cwd ? resume : undefined;
  const prompt = promptFor(bus, name, handed, resumed?.wasCancelled === true);
  const request = {
    agent,
    prompt,
    cwd,
    model,
    permission,
    allow,
    ask,
    maxTokens: binding.maxTokens,
    timeoutMs: config.wake.timeoutMs,
  };
  const prepare = (run: Run): Run => {
    sleeper.save({ wakes: [...recentWakes(ledger), { ...wake, run: run.id }], open: { ...open, isStarting: true } });
    saveUnsent(store, run.id, bus.root, []);
    return {
      ...run,
      ...busEnvironmentFor(bus, name, { id: run.id, hops }),
      conversation: resumed?.conversation,
      hops,
      wokenAs: name,
      turns: [{ ...run.turns[0], title: `Woken as ${name}` }],
    };
  };
  try {
    const { id } = startRun(config.agents, request, { cwd, actsForUser: true }, prepare);
    logEvents(bus, [{ op: "wake", name, agent, run: id, permission }]);
    return undefined;
  } catch (thrown) {
    return confirmStart(sleeper) ? undefined : explain(thrown);
  }
}
