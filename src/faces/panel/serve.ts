import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pageAssets } from "#page-assets";
import { goOnline } from "../../bus/participants/online.ts";
import { ensurePerson, findParticipant, join } from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { workspaceOf } from "../../bus/participants/workspace.ts";
import { BusError, systemCode } from "../../errors.ts";
import type { Context } from "../../operations/operation.ts";
import { callerMay, requireCallerMay } from "../../operations/participants/who-may.ts";
import { speakerOf } from "../../sessions/speaker.ts";
import { openBrowser } from "../../system/browser.ts";
import { interruption } from "../../system/stdio.ts";
import { oneLine } from "../../text.ts";
import { Activity } from "./activity.ts";
import { createApp } from "./app.ts";
import { Parent } from "./parent.ts";
import type { PanelContext } from "./routes/route.ts";

interface PanelOptions {
  readonly port: number;
  readonly open: boolean;
  readonly embedder: string | undefined;
  readonly attach: boolean;
}

/** Serves the panel until it is interrupted or its parent goes away. */
export async function servePanel(
  { port: wantedPort, open, embedder, attach }: PanelOptions,
  cli: Context,
): Promise<void> {
  const bus = cli.bus();
  const name = panelName(cli);
  const assets = pageAssets();
  const server = createServer();
  const port = await listen(server, wantedPort);
  const stop = new AbortController();
  let goOffline: (() => void) | undefined;
  try {
    if (isPerson(bus, name)) goOffline = goOnline(bus, name);
    const context = panelContext(cli, name);
    const [token, ticket] = [randomBytes(24).toString("base64url"), randomBytes(24).toString("base64url")];
    server.on("request", createApp({ port, token, ticket, embedder, assets, context }));

    const ends = [once(interruption(), "abort"), context.activity.follow(bus, stop.signal)];
    const url = `http://127.0.0.1:${port}/?token=${token}`;
    cli.emit({ url, name }, (view) =>
      [
        `${view.good("✓")} The panel of bus ${oneLine(bus.name)} is at ${view.bold(url)}`,
        view.dim(`  You speak as ${name}. Whoever has this link can too. Stop with Ctrl-C.`),
      ].join("\n"),
    );
    if (open) openBrowser(`http://127.0.0.1:${port}/open/${ticket}`);
    await Promise.race(attach ? [...ends, context.parent.attach(stop.signal)] : ends);
  } finally {
    stop.abort();
    goOffline?.();
    server.close();
    server.closeAllConnections();
  }
}

/** The person's panel never takes the folder's name, which is an agent's. An agent's panel speaks as that agent. */
function panelName(cli: Context): string {
  requireCallerMay(cli, "ui");
  const [bus, { peer }] = [cli.bus(), cli];
  if (!callerMay(cli, "speak-as-person")) return cli.me().name;
  if (peer === undefined) return ensurePerson(bus);
  return join(bus, peer, findParticipant(bus, peer) ? {} : { kind: "person", role: "person" }).name;
}

function panelContext(cli: Context, name: string): PanelContext {
  return {
    ...cli,
    grantsAnyWake: false,
    whileWaiting: (waiting) => waiting,
    workspace: () => ({ ...workspaceOf(cli.bus(), cli.cwd), runFolders: () => undefined }),
    // New tasks and runs belong here. The root of the home bus is no project.
    cwd: cli.bus().isHome ? cli.cwd : cli.bus().root,
    json: true,
    me: () => speakerOf(cli.bus(), name, "the panel", cli.permission),
    // Looking consumes nothing, whatever an operation has claimed.
    afterOutput: (finish) => finish("none"),
    emit() {},
    progress() {},
    activity: new Activity(),
    parent: new Parent(),
  };
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    if (systemCode(error) !== "EADDRINUSE" && systemCode(error) !== "EACCES") throw error;
    throw new BusError("port_taken", `Port ${port} is in use or reserved. Leave out --port to take a free one.`);
  }
  return (server.address() as AddressInfo).port;
}
