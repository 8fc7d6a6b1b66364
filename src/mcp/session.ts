import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { type Identity, wantedIdentity } from "../bus/identity.ts";
import type { Bus } from "../bus/layout.ts";
import { nameFrom } from "../bus/names.ts";
import { join } from "../bus/participants.ts";
import { goOnline } from "../bus/presence.ts";
import { openBus } from "../bus/root.ts";

export interface SessionOptions {
  readonly cwd: string;
  readonly root: string | undefined;
  readonly peer: string | undefined;
}

/** Whom one MCP server speaks for. The bus is looked for until it is found, since it may be made after we start. */
export class Session {
  readonly options: SessionOptions;
  private opened: Bus | undefined;
  private identity: Identity | undefined;
  private goOffline: (() => void) | undefined;

  constructor(options: SessionOptions) {
    this.options = options;
  }

  bus(): Bus {
    this.opened ??= openBus(this.options.root, this.options.cwd);
    return this.opened;
  }

  me(): Identity {
    if (this.identity) return this.identity;
    const { cwd, peer } = this.options;
    const wanted = wantedIdentity(this.bus(), peer, cwd) ?? {
      name: nameFrom(basename(cwd)),
      source: "the folder's name",
    };
    return this.speakAs(join(this.bus(), wanted.name, { folder: realpathSync.native(cwd) }).name, wanted.source);
  }

  speakAs(name: string, source: string): Identity {
    this.close();
    this.goOffline = goOnline(this.bus(), name);
    this.identity = { name, source };
    return this.identity;
  }

  close(): void {
    this.goOffline?.();
    this.goOffline = undefined;
  }
}
