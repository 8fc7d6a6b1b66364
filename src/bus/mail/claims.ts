import { ensureFolder } from "../../disk/disk.ts";
import { rename } from "../../disk/link.ts";
import { type Attempt, isOurs, tryLock, unlock } from "../../disk/lock.ts";
import { Owner } from "../../disk/owner.ts";
import { append } from "../../disk/publish.ts";
import { bestEffort, ignoreCodes } from "../../errors.ts";
import { PackedList } from "../../packed-list.ts";
import { ABSENT } from "../../system/files.ts";
import { type Bus, participantPath } from "../layout.ts";
import { logEvents } from "../log.ts";
import { isArchived, isInInbox, type Marking } from "./mailbox.ts";
import type { Kind, Message } from "./message.ts";

/** How much of what was claimed reached its reader. */
export type Written = "all" | "some" | "none";

/** `owner` counts among the reader's owners, of which it has a new one each time that it was fenced. */
type Claim = readonly [file: string, kind: Kind, from: string, owner: number, inherited: boolean];

/** The messages that one reader has taken and not yet marked read. If it dies, they come again. */
export class Claims {
  private readonly bus: Bus;
  private readonly name: string;
  private readonly marking: Marking;
  private owner: Owner | undefined;
  private readonly owners: Owner[] = [];
  private claimed = new PackedList<Claim>();

  constructor(bus: Bus, name: string, marking: Marking = "archive") {
    this.marking = marking;
    this.bus = bus;
    this.name = name;
  }

  /** `gone`: another reader has read it. */
  take(file: string, { kind, from }: Pick<Message, "kind" | "from">): Attempt | "gone" {
    const { bus, name } = this;
    const owner = this.begin();
    const attempt = ignoreCodes(ABSENT, () => {
      owner.renew();
      return tryLock(owner, this.lockPath(file));
    });
    if (!attempt) {
      // We were paused past our lease and fenced, or someone removed a folder. Our claims are anyone's now.
      owner.close();
      this.owner = undefined;
      return this.take(file, { kind, from });
    }
    if (!isOurs(attempt)) return attempt;
    // In this order, since gc removes an archived message once its twin has left the inbox.
    if (!isArchived(bus, name, file) && isInInbox(bus, name, file)) {
      this.claimed.push([file, kind, from, this.owners.length - 1, attempt === "inherited"]);
      return attempt;
    }
    unlock(owner, this.lockPath(file));
    return "gone";
  }

  /** Call once what was taken has been written out. */
  markRead(): void {
    const { bus, name } = this;
    // Emptied first: after a failure here the claims stay locked, so these messages come again with the mark.
    const written = this.takeClaimed();
    if (this.marking === "leave-to-waker") {
      this.leaveToWaker(written);
      return;
    }
    for (const batch of written.batches()) {
      bestEffort(() => this.owner?.renew());
      for (const [file, , , owner] of batch) {
        ignoreCodes(ABSENT, () =>
          rename(participantPath(bus, name, "inbox", file), participantPath(bus, name, "archive", file)),
        );
        this.release(file, owner);
      }
      logEvents(
        bus,
        batch.map(([file, kind, from]) => ({ op: "recv", id: file.slice(0, file.indexOf(".")), kind, from, by: name })),
      );
    }
  }

  /** Ends this reader. A claim that stays locked is how the next reader learns that it is a redelivery. */
  close(written: Written): void {
    try {
      if (written === "all") this.markRead();
      for (const [file, , , owner, inherited] of this.takeClaimed())
        if (written === "none" && !inherited) this.release(file, owner);
    } finally {
      this.owner?.close();
      this.owner = undefined;
    }
  }

  private takeClaimed(): PackedList<Claim> {
    const { claimed } = this;
    this.claimed = new PackedList();
    return claimed;
  }

  private leaveToWaker(written: Iterable<Claim>): void {
    for (const [file, , , owner] of written) {
      append(this.bus.disk, participantPath(this.bus, this.name, "taken", file), "");
      this.release(file, owner);
    }
  }

  private release(file: string, owner: number): void {
    bestEffort(() => unlock(this.owners[owner] as Owner, this.lockPath(file)));
  }

  private begin(): Owner {
    if (!this.owner) {
      for (const folder of ["inbox", "claims", "archive"])
        ensureFolder(this.bus.disk, participantPath(this.bus, this.name, folder));
      this.owner = new Owner(this.bus.disk).keepRenewing();
      this.owners.push(this.owner);
    }
    return this.owner;
  }

  private lockPath(file: string): string {
    return participantPath(this.bus, this.name, "claims", file.slice(0, -".json".length));
  }
}
