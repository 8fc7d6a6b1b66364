import { removeFile } from "../../disk/disk.ts";
import { isOurs } from "../../disk/lock.ts";
import { DamagedFile, readText } from "../../disk/read.ts";
import { type WaitOptions, waitFor } from "../../disk/watch.ts";
import { bestEffort, resultOrError } from "../../errors.ts";
import { groupsOf } from "../groups/groups.ts";
import { type Bus, participantPath } from "../layout.ts";
import type { Workspace } from "../participants/workspace.ts";
import { quarantine } from "../quarantine.ts";
import { verifyArtifact } from "./artifacts.ts";
import { Claims, type Written } from "./claims.ts";
import { isArchived, type Marking } from "./mailbox.ts";
import { isExpired, type Message, parseMessage, readGoodMessage } from "./message.ts";
import { indexAsk, isAnswered } from "./open-asks.ts";
import { gatherUnread, listUnread, mailFolders, newToReader, type Unread } from "./unread.ts";

export interface ReadingOptions {
  /** Only look. */
  readonly keep?: boolean | undefined;
  readonly limit?: number | undefined;
  /** Stop before the messages outgrow this many characters. The first is always taken. */
  readonly pageSize?: number | undefined;
  readonly marking?: Marking | undefined;
  /** Delivered files outside it are not looked at. */
  readonly workspace?: Workspace | undefined;
  /** If given, expired asks are left unread, and their files are noted here so as not to be read again. */
  readonly lapsed?: Set<string> | undefined;
}

/** One pass over a participant's mail. Keeps one message in memory at a time, and consumes nothing until told. */
export class Reading {
  /** Files that could not be read, in words for the reader. */
  readonly problems: string[];
  private readonly bus: Bus;
  private readonly name: string;
  private readonly options: ReadingOptions;
  private readonly claims: Claims;
  private readonly unread: Iterator<Unread, undefined>;
  private readonly expiredPaths: string[] = [];
  /** Senders with a message that a reader in a sandbox has claimed, and may have died with. Their later ones must wait. */
  private readonly waitingSenders = new Set<string>();
  /** The first that this pass has not dealt with, and how many those are. */
  private current: Unread | undefined;
  private left: number;
  private passedOver = 0;
  private taken = 0;
  private size = 0;
  private ahead: Message | undefined;

  constructor(bus: Bus, name: string, options: ReadingOptions = {}) {
    const { groups, problems } = groupsOf(bus, name);
    const { marking = "archive" } = options;
    this.bus = bus;
    this.name = name;
    this.options = options;
    this.problems = problems;
    this.claims = new Claims(bus, name, marking);
    const listed = (options.keep ? listUnread : gatherUnread)(bus, name, groups, problems);
    const unread = newToReader(bus, { name, marking }, listed);
    this.left = unread.length;
    this.unread = unread[Symbol.iterator]();
    this.current = this.unread.next().value;
  }

  hasMail(): boolean {
    this.ahead ??= this.next();
    return this.ahead !== undefined || this.expiredPaths.length > 0;
  }

  /** Oldest first. Each is claimed as it is yielded. */
  *messages(): Generator<Message> {
    while (this.hasMail() && this.ahead) {
      const message = this.ahead;
      this.ahead = undefined;
      yield message;
    }
  }

  /** The expired asks met so far. */
  *expired(): Generator<Message> {
    for (const path of this.expiredPaths) {
      const message = readGoodMessage(path);
      if (message) yield message;
    }
  }

  /** How many unread messages this pass has not given. */
  get remaining(): number {
    return this.left + this.passedOver;
  }

  markRead(): void {
    this.claims.markRead();
  }

  close(written: Written): void {
    this.claims.close(written);
  }

  private next(): Message | undefined {
    const { limit = Number.POSITIVE_INFINITY, pageSize = Number.POSITIVE_INFINITY, lapsed } = this.options;
    for (; this.taken < limit; this.advance()) {
      const unread = this.current;
      if (!unread) return undefined;
      const [message, size] = (!lapsed?.has(unread.file) && this.load(unread)) || [];
      if (!message || size === undefined) continue;
      if (this.size > 0 && this.size + size > pageSize) return undefined;
      const expired = isExpired(message);
      if (expired) lapsed?.add(unread.file);
      if ((lapsed && expired) || !this.claim(unread, message)) continue;
      this.size += size;
      if (expired) this.expiredPaths.push(unread.path);
      else {
        this.advance();
        this.taken++;
        return verifyArtifact(this.bus, message, this.options.workspace);
      }
    }
    return undefined;
  }

  private advance(): void {
    this.left--;
    this.current = this.unread.next().value;
  }

  private claim({ file, path }: Unread, message: Message): boolean {
    if (this.options.keep) return true;
    const attempt = this.waitingSenders.has(message.from) ? "leased" : this.claims.take(file, message);
    if (attempt === "leased") {
      this.waitingSenders.add(message.from);
      this.passedOver++;
    }
    if (!isOurs(attempt)) return false;
    if (attempt === "inherited") message.redelivered = true;
    // An ask from a shell script has no index entries, and would drop out of `pending` once read.
    if (message.kind === "ask" && !isExpired(message) && !isAnswered(this.bus, message.id))
      indexAsk(this.bus, message, path);
    return true;
  }

  private load({ file, path }: Unread): [Message, number] | undefined {
    const { bus, name, options } = this;
    const loaded = resultOrError((): [Message, number] | undefined => {
      const text = readText(path);
      if (text === undefined) return undefined;
      const message = parseMessage(text, path);
      if (!file.startsWith(`${message.id}.`)) throw new DamagedFile(path, "its name is not its id");
      if (!isArchived(bus, name, file)) return [message, text.length];
      if ((readText(participantPath(bus, name, "archive", file)) ?? text) !== text)
        throw new DamagedFile(path, "an earlier message has the same id");
      // A reader with a stale cursor linked this broadcast in again after we archived it.
      if (!options.keep) removeFile(path);
      return undefined;
    });
    if (!(loaded instanceof Error)) return loaded;
    let problem = loaded.message;
    if (loaded instanceof DamagedFile && !options.keep)
      bestEffort(() => {
        problem = `${file} was set aside as ${quarantine(bus, name, path)}, since ${loaded.problem}.`;
      });
    if (this.problems.length < 20) this.problems.push(problem);
    return undefined;
  }
}

/** A reading that has mail, or undefined when the time runs out. */
export function waitForMail(
  bus: Bus,
  name: string,
  options: ReadingOptions,
  wait: WaitOptions,
): Promise<Reading | undefined> {
  return waitFor(
    () => mailFolders(bus, name),
    () => {
      const reading = openReading(bus, name, options);
      if (reading.hasMail()) return reading;
      reading.close("none");
      return undefined;
    },
    wait,
  );
}

/** Starts a reading and looks at its first message, so that a failing disk is met before any output. */
export function openReading(bus: Bus, name: string, options: ReadingOptions = {}): Reading {
  const reading = new Reading(bus, name, options);
  try {
    reading.hasMail();
    return reading;
  } catch (error) {
    reading.close("none");
    throw error;
  }
}
