import { closeSync, openSync, rmdirSync } from "node:fs";
import * as v from "valibot";
import { bestEffort, ignoreCodes } from "../errors.ts";
import { lazySchema } from "../lazy-schema.ts";
import { ABSENT, exists, isFileInUse, pathOf } from "../system/files.ts";
import { FOLLOWS_LINKS_BEFORE_DOTS } from "../system/platform.ts";
import { thisProcess } from "../system/processes/identity.ts";
import { VERSION } from "../version.ts";
import {
  createFile,
  createFolder,
  type Disk,
  ensureFolder,
  newToken,
  removeFile,
  removeTree,
  temporaryPath,
} from "./disk.ts";
import { isLeaseFresh, leaseStatus, type OwnerStatus, RENEW_MS } from "./lease.ts";
import { rename } from "./link.ts";
import { readText, unlessDamaged } from "./read.ts";
import { parseJson } from "./text.ts";

/** File systems cap the links to one file; NTFS has the lowest cap, at 1,023. */
const LINKS_PER_CARD = 1_000;

const CardSchema = lazySchema(() =>
  v.object({
    token: v.pipe(v.string(), v.regex(/^[0-9a-f]{8,64}$/)),
    space: v.string(),
    machine: v.optional(v.string()),
    pid: v.number(),
    start: v.string(),
    started_by: v.optional(v.number()),
    at: v.number(),
    /** The tree that it works in. A copy of that tree has the card too, and its locks must lapse. */
    dir: v.optional(v.string()),
    /** The release of agent-bus that it runs. 0.1 wrote none. */
    release: v.optional(v.string()),
  }),
);

/** What a lock file says about its owner. */
export type OwnerCard = v.InferOutput<typeof CardSchema>;

/**
 * The holder of one or more locks. It stages every write in a folder named after its token;
 * a takeover removes that folder first, so an owner that was only paused can change nothing afterwards.
 */
export class Owner {
  readonly token = newToken();
  readonly disk: Disk;
  private readonly folder: string;
  private renewedAt = Date.now();
  private staged = 0;
  private links = 0;
  private timer: ReturnType<typeof setInterval> | undefined;

  constructor(disk: Disk) {
    this.disk = disk;
    this.folder = pathOf(ensureFolder(disk, pathOf(disk.dir, "tmp")), this.token);
    createFolder(disk, this.folder);
    try {
      createFile(disk, cardPath(disk, this.token), this.cardText());
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The file to link to a lock's name. */
  card(): string {
    if (++this.links % LINKS_PER_CARD === 0) this.rewriteCard();
    return cardPath(this.disk, this.token);
  }

  /** A fresh path that stops working once this owner is fenced. */
  stage(): string {
    return pathOf(this.folder, String(this.staged++));
  }

  /** Moves or removes a path of the tree, in such a way that `change` does nothing once this owner is fenced. */
  unlessFenced(path: string, change: (path: string) => void): void {
    if (FOLLOWS_LINKS_BEFORE_DOTS) {
      change(pathOf(this.folder, "..", "..") + path.slice(this.disk.dir.length));
      return;
    }
    // Windows drops `..` as text. But it moves no folder that has an open file, so no fence comes before the change.
    const card = openSync(cardPath(this.disk, this.token), "r");
    try {
      change(path);
    } finally {
      closeSync(card);
    }
  }

  isFenced(): boolean {
    return !exists(this.folder);
  }

  /** Call often during long synchronous work; it writes only when the lease is getting old. */
  renew(): void {
    if (Date.now() - this.renewedAt >= RENEW_MS) this.rewriteCard();
  }

  /** Renews on a timer until closed, for locks kept across awaits. Does not keep the process alive. */
  keepRenewing(): this {
    this.timer ??= setInterval(() => bestEffort(() => this.rewriteCard()), RENEW_MS).unref();
    return this;
  }

  /** Ends this owner. Any lock that it did not release now counts as left by the dead. */
  close(): void {
    clearInterval(this.timer);
    bestEffort(() => {
      removeFile(cardPath(this.disk, this.token));
      const emptied = ignoreCodes(["ENOTEMPTY", ...ABSENT], () => {
        rmdirSync(this.folder);
        return true;
      });
      if (!emptied) removeTree(this.folder);
    });
  }

  private rewriteCard(): void {
    this.renewedAt = Date.now();
    const staged = this.stage();
    createFile(this.disk, staged, this.cardText());
    rename(staged, cardPath(this.disk, this.token));
  }

  private cardText(): string {
    return `${JSON.stringify({ token: this.token, ...thisProcess(), at: this.renewedAt, dir: this.disk.dir, release: VERSION })}\n`;
  }
}

function cardPath(disk: Disk, token: string): string {
  return pathOf(disk.dir, "tmp", token, "owner");
}

export function parseCard(text: string | undefined): OwnerCard | undefined {
  const card = v.safeParse(CardSchema, parseJson(text));
  return card.success ? card.output : undefined;
}

export function currentCard(disk: Disk, token: string): OwnerCard | undefined {
  return parseCard(unlessDamaged(() => readText(cardPath(disk, token))));
}

/** Whether the owner of `token` lives, judged by the current card in its own folder. */
export function ownerStatus(disk: Disk, token: string): OwnerStatus {
  const card = currentCard(disk, token);
  if (!card) return "dead";
  const status = leaseStatus(card, card.at);
  if (status === "dead" || card.dir === disk.dir) return status;
  // The card was copied with the tree, and its owner renews only the original.
  return isLeaseFresh(card.at) ? "leased" : "dead";
}

/**
 * Takes an owner's folder away in one step, after which none of its staged writes can land.
 * False on Windows while the owner has a file open there, and so lives.
 */
export function fence(disk: Disk, token: string): boolean {
  const grave = temporaryPath(disk);
  try {
    ignoreCodes(ABSENT, () => rename(pathOf(disk.dir, "tmp", token), grave));
  } catch (error) {
    if (isFileInUse(error)) return false;
    throw error;
  }
  bestEffort(() => removeTree(grave));
  return true;
}
