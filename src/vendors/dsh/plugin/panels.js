/** @import { Context, PanelReply, PanelRequest } from "./api.ts" */
/** @import { Child } from "./child.js" */
/** @import { Server } from "./server.js" */
import { start } from "./child.js";
import { listWorkspaces } from "./sessions.js";

/**
 * Gives the page the address of a bus's panel. It is an RPC, since DSH checks no Origin on a plugin's HTTP routes.
 * @param {Context} ctx
 * @param {Server} server
 */
export function servePanels(ctx, server) {
  /** @type {Map<string, { child: Child, url: Promise<string> }>} */
  const panels = new Map();

  /**
   * @param {string} root
   * @param {string} origin
   */
  function panelOf(root, origin) {
    const key = `${origin} ${root}`;
    const running = panels.get(key);
    if (running) return running;
    const { promise: url, resolve, reject } = /** @type {PromiseWithResolvers<string>} */ (Promise.withResolvers());
    const args = ["ui", "--json", "--attach", "--embed", origin, "--root", root];
    const child = start(ctx, args, (/** @type {{ url?: string, added?: object }} */ line) => {
      if (line.url) resolve(line.url);
      if (line.added) listWorkspaces(ctx, server).catch(() => {});
    });
    void child.ended.then((reason) => {
      panels.delete(key);
      reject(new Error(reason));
    });
    panels.set(key, { child, url });
    return { child, url };
  }

  /**
   * @param {string} endpoint
   * @param {PanelRequest} request
   * @returns {Promise<PanelReply>}
   */
  async function open(endpoint, { origin, folder, sessions }) {
    if (endpoint === "settings") {
      /** @type {{ root: string }} */
      const { root } = await server.request("dsh/settings");
      return { url: await panelOf(root, origin).url };
    }
    await listWorkspaces(ctx, server);
    /** @type {{ root?: string, candidates: object[] }} */
    const { root, candidates } = await server.request("dsh/panel", { folder, sessions, init: endpoint === "init" });
    if (!root) return { noBus: true };
    const { child, url } = panelOf(root, origin);
    child.send({ candidates });
    return { url: await url };
  }

  ctx.connection.rpc.handle(
    "/agent-bus",
    async (endpoint, request) => ({
      ok: true,
      value: await open(endpoint, request).catch(({ message }) => ({ problem: message })),
    }),
    { authority: "loopback" },
  );
  ctx.effect(() => () => {
    for (const { child } of panels.values()) child.stop();
  });
}
