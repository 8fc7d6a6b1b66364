import { releaseHolds } from "../bus/holds/store.ts";
import type { Bus } from "../bus/layout.ts";
import { logEvents } from "../bus/log.ts";
import { Claims } from "../bus/mail/claims.ts";
import { readFromMailbox } from "../bus/mail/mailbox.ts";
import { MAX_BODY_BYTES, type Message } from "../bus/mail/message.ts";
import { isAnswered } from "../bus/mail/open-asks.ts";
import { callsFor } from "../bus/mail/wake-flags.ts";
import type { Config } from "../config/config.ts";
import { isOurs } from "../disk/lock.ts";
import { waitFor } from "../disk/watch.ts";
import { bestEffort, explain } from "../errors.ts";
import { lowest } from "../permission.ts";
import { currentRun, runningRuns, waitForRuns } from "../runs/lifecycle.ts";
import { readAnswer } from "../runs/output.ts";
import { busEnvironmentFor } from "../runs/participant.ts";
import { type Notice, notify, replyAddress, replyWith } from "../runs/replies.ts";
import { lastTurn, type Run } from "../runs/run.ts";
import { startRun } from "../runs/start.ts";
import { activeFolder, type Store } from "../runs/store.ts";
import { hopLimit, hourlyLimit } from "../runs/turn-limits.ts";
import { NO_USAGE, totalTokens } from "../runs/usage.ts";
import type { Binding } from "./bindings.ts";
import { type Ledger, readLedger, recentWakes, saveLedger, type Wake } from "./ledger.ts";
import { forgetTaken, readWaiting, takenIds, unreadIds, type Waiting } from "./mail.ts";
import { messagesThatFitPrompt, NO_REPLY, promptFor } from "./prompt.ts";

const messagesOf = (waiting: readonly Waiting[]): Message[] => waiting.map(({ message }) => message);
const idsOf = (messages: readonly Message[]): string[] => messages.map(({ id }) => id);
const mostHops = (waiting: readonly Waiting[]): number =>
  waiting.reduce((most, { origin }) => Math.max(most, origin?.hops ?? 0), 0);

/** One binding's way from mail to run to reply. Its process holds the waker's lock. */
export class WakeAttempt {
  private readonly config: Config;
  private readonly store: Store;
  private readonly bus: Bus;
  private readonly binding: Binding;
  private readonly name: string;
  private ledger: Ledger;

  constructor(config: Config, store: Store, bus: Bus, binding: Binding) {
    this.config = config;
    this.store = store;
    this.bus = bus;
    this.binding = binding;
    this.name = binding.name;
    this.ledger = readLedger(store, bus, binding.name);
  }

  hasNewMail(): boolean {
    return this.untried(readWaiting(this.store, this.bus, this.binding)).length > 0;
  }

  /** Takes one step for the mail that waits. False when none calls for one. */
  async wakeOnce(): Promise<boolean> {
    const { config, store, bus, name } = this;
    const waiting = readWaiting(store, bus, this.binding);
    const fresh = this.untried(waiting);
    if (fresh.length === 0) return false;
    const isLoop = (each: Waiting): boolean => mostHops([each]) >= config.wake.maxHops;
    const loops = fresh.filter(isLoop);
    const stop = loops.length > 0 && hopLimit(config, name, mostHops(loops));
    const pause = hourlyLimit(config, name, recentWakes(this.ledger));
    if (stop) this.giveUp(messagesOf(loops), "limit", stop);
    else if (pause) this.pause(messagesOf(fresh), pause);
    else if (!this.hasSlot())
      await waitFor(
        () => [activeFolder(store)],
        () => this.hasSlot() || undefined,
      );
    else {
      // Mail whose run failed comes again with the next, and what was said in between gives the context.
      const owed = new Set([...fresh, ...waiting.filter((each) => each.origin && !isLoop(each))]);
      await this.run(
        messagesThatFitPrompt([...new Set([...owed, ...waiting.toReversed()])]),
        owed,
        mostHops(fresh) + 1,
      );
    }
    return true;
  }

  /** Sees a wake to its end, should the waker that began it have died. */
  async finishOpenWake(): Promise<void> {
    const { open } = this.ledger;
    if (!open) return;
    const claims = new Claims(this.bus, this.name);
    for (const message of this.read(open.handed)) claims.take(`${message.id}.json`, message);
    await this.finish(claims);
  }

  private async run(chosen: readonly Waiting[], owed: ReadonlySet<Waiting>, hops: number): Promise<void> {
    const { config, bus, name, binding } = this;
    // Claimed and not yet read: no other reader takes them, and they come again unless the run completes.
    const claims = new Claims(bus, name);
    const handed = chosen.filter(({ message }) => {
      const attempt = claims.take(`${message.id}.json`, message);
      if (attempt === "inherited") message.redelivered = true;
      return isOurs(attempt);
    });
    const callers = messagesOf(handed.filter((each) => owed.has(each)));
    if (this.untried(handed).length === 0) return claims.close("none");
    const ceilings = handed.map(({ origin }) => origin?.permission);
    const permission = lowest(binding.permission, config.agents.maxPermission, ...ceilings);
    const wake: Wake = { at: Date.now(), hops, permission };
    const wakes = recentWakes(this.ledger);
    try {
      const { id } = this.start(promptFor(bus, name, handed), wake);
      const open = { handed: idsOf(messagesOf(handed)), owed: idsOf(callers) };
      this.save({ wakes: [...wakes, { ...wake, run: id }], runs: this.ledger.runs + 1, open, told: undefined });
      logEvents(bus, [{ op: "wake", name, agent: binding.agent, run: id, permission }]);
    } catch (thrown) {
      claims.close("none");
      const { code, message } = explain(thrown);
      if (code === "too_many_runs") return;
      this.save({ wakes: [...wakes, { ...wake, endedAt: wake.at }], told: undefined });
      return this.giveUp(callers, "failed", `${name} could not be woken, and the mail waits in its inbox.\n${message}`);
    }
    await this.finish(claims);
  }

  private start(prompt: string, { permission, hops }: Wake): Run {
    const { name, agent, cwd, model } = this.binding;
    const { resume } = this.ledger;
    const conversation = resume?.agent === agent && resume.cwd === cwd ? resume.conversation : undefined;
    const request = { agent, prompt, cwd, model, permission, timeoutMs: this.config.wake.timeoutMs };
    return startRun(this.config.agents, request, { cwd, isWaker: true }, (run) => ({
      ...run,
      ...busEnvironmentFor(this.bus, name, { id: run.id, hops }),
      conversation,
      hops,
      wokenAs: name,
      turns: [{ ...run.turns[0], title: `Woken as ${name}` }],
    }));
  }

  private async finish(claims: Claims): Promise<void> {
    const { store, bus, name } = this;
    const wake = this.ledger.wakes.at(-1) as Wake;
    const id = wake.run ?? "";
    if (currentRun(store, id)) await waitForRuns(store, [id], "all", {});
    const run = currentRun(store, id);
    const ending = run && lastTurn(run).ending;
    const endedAt = ending ? Date.parse(ending.endedAt) : wake.at;
    const isOfTheRun = ({ created_at }: { created_at: string }): boolean =>
      wake.at <= Date.parse(created_at) && Date.parse(created_at) <= endedAt;
    const taken = this.read(takenIds(bus, name));
    for (const message of taken) claims.take(`${message.id}.json`, message);
    const calls = taken.filter((message) => callsFor(message, name));
    const owed = [...this.read(this.ledger.open?.owed ?? []), ...calls];
    bestEffort(() => releaseHolds(bus, name, (own) => own.filter(isOfTheRun)));
    if (run && ending?.status === "completed") {
      this.reply(owed, readAnswer(store, run, MAX_BODY_BYTES).text.trim(), wake);
      claims.close("all");
      this.save({ problem: undefined });
    } else {
      claims.close("some");
      this.markAnsweredRead(owed);
      const why = ending?.error ?? "Its record is gone.";
      const text = `${name} was woken, but its run ${id} ended as ${ending?.status ?? "failed"}. The mail waits in its inbox.`;
      this.giveUp(owed, "failed", `${text}\n${why}`);
    }
    forgetTaken(bus, name);
    this.save({
      open: undefined,
      wakes: [...this.ledger.wakes.slice(0, -1), { ...wake, endedAt }],
      tokens: this.ledger.tokens + totalTokens(ending?.usage ?? NO_USAGE),
      ...(run?.conversation && { resume: { agent: run.agent, cwd: run.cwd, conversation: run.conversation } }),
    });
    logEvents(bus, [{ op: "sleep", name, run: id, status: ending?.status ?? "failed" }]);
  }

  private reply(owed: readonly Message[], text: string, { at, run, hops, permission }: Wake): void {
    const { bus, name } = this;
    if (text.replace(/^\W+|\W+$/g, "") !== NO_REPLY && text)
      replyWith(bus, name, owed, text, at, { run, hops, permission });
    const asks = owed.filter(({ kind }) => kind === "ask");
    notify(bus, name, asks, "unanswered", `${name} read this ask and ended its run ${run} without an answer.`);
  }

  /** Answering marks an ask read, which our claim kept the agent from doing. */
  private markAnsweredRead(messages: readonly Message[]): void {
    const claims = new Claims(this.bus, this.name);
    for (const message of messages) if (isAnswered(this.bus, message.id)) claims.take(`${message.id}.json`, message);
    claims.close("all");
  }

  /** A sender of notes is told once, so that one which replies to every message is not kept going by ours. */
  private pause(messages: readonly Message[], text: string): void {
    const { told = [] } = this.ledger;
    const untold = messages.filter((message) => message.kind === "ask" || !told.includes(replyAddress(message)));
    this.save({ told: [...new Set([...told, ...messages.map(replyAddress)])] });
    this.giveUp(messages, "limit", text, untold);
  }

  private giveUp(messages: readonly Message[], notice: Notice, problem: string, toTell = messages): void {
    const unread = unreadIds(this.bus, this.name);
    notify(this.bus, this.name, toTell, notice, problem);
    this.save({
      problem,
      tried: [...new Set([...this.ledger.tried.filter((id) => unread.has(id)), ...idsOf(messages)])],
    });
  }

  private untried(waiting: readonly Waiting[]): Waiting[] {
    const tried = new Set(this.ledger.tried);
    return waiting.filter(({ origin, message }) => origin && !tried.has(message.id));
  }

  private hasSlot(): boolean {
    return runningRuns(this.store).length < this.config.agents.maxConcurrent;
  }

  private read(ids: readonly string[]): Message[] {
    return ids.flatMap((id) => readFromMailbox(this.bus, this.name, id) ?? []);
  }

  private save(change: Partial<Ledger>): void {
    this.ledger = { ...this.ledger, ...change };
    saveLedger(this.store, this.bus, this.name, this.ledger);
  }
}
