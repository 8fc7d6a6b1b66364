import { timingSafeEqual } from "node:crypto";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { MAX_BODY_BYTES } from "../bus/message.ts";
import { parseJson } from "../disk/text.ts";
import { BusError, explain } from "../errors.ts";
import { parseInput } from "../operations/operation.ts";
import type { PageAssets } from "./bundle-page.ts";
import type { PanelContext, Route } from "./operations/route.ts";
import { ROUTES } from "./routes.ts";

export interface Site {
  readonly port: number;
  readonly token: string;
  /** Exchanged once for the token. A browser is started with this, since other users can read its command line. */
  readonly ticket: string;
  /** The one origin that may show the panel in a frame. */
  readonly embedder: string | undefined;
  readonly assets: PageAssets;
  readonly context: PanelContext;
}

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agent-bus</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/page.css">
<script type="module" src="/page.js"></script>
<body></body>
</html>`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#4f5bd5"/>
<path d="M6 16h20M11 16v-5M21 16v5" stroke="#fff" stroke-width="2.4" stroke-linecap="round"/>
<circle cx="11" cy="9.500" r="3" fill="#fff"/><circle cx="21" cy="22.500" r="3" fill="#fff"/></svg>`;

const STATUS: Record<string, number> = { no_token: 401, foreign_request: 403, unknown_route: 404, too_large: 413 };

function isSecret(given: string | undefined, secret: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export function createApp({ port, token, ticket, embedder, assets, context }: Site): Hono {
  const app = new Hono();
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  const [self, none] = [["'self'"], ["'none'"]];
  let ticketUsed = false;

  app.use(
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: none,
        scriptSrc: self,
        styleSrc: self,
        imgSrc: self,
        connectSrc: self,
        baseUri: none,
        formAction: none,
        frameAncestors: embedder ? [embedder] : none,
        requireTrustedTypesFor: ["'script'"],
      },
      xFrameOptions: false,
      strictTransportSecurity: false,
    }),
    async (c, next) => {
      c.header("Cache-Control", "no-store");
      const [host = "", origin] = [c.req.header("host"), c.req.header("origin")];
      if (!hosts.includes(host) || (origin !== undefined && origin !== `http://${host}`))
        throw new BusError("foreign_request", `The panel answers only its own page, at http://${hosts[0]}/.`);
      await next();
    },
  );

  app.get("/", (c) => c.html(PAGE));
  app.get("/page.js", (c) => c.body(assets.script, 200, { "Content-Type": "text/javascript; charset=utf-8" }));
  app.get("/page.css", (c) => c.body(assets.style, 200, { "Content-Type": "text/css; charset=utf-8" }));
  app.get("/icon.svg", (c) => c.body(ICON, 200, { "Content-Type": "image/svg+xml" }));
  app.get("/open/:ticket", (c) => {
    if (ticketUsed || !isSecret(c.req.param("ticket"), ticket)) return c.redirect("/");
    ticketUsed = true;
    return c.redirect(`/?token=${token}`);
  });

  app.use(
    "/api/*",
    async (c, next) => {
      if (!isSecret(c.req.header("authorization"), `Bearer ${token}`))
        throw new BusError("no_token", "The token is missing or old. Open the link that agent-bus ui printed.");
      await next();
    },
    bodyLimit({
      maxSize: 2 * MAX_BODY_BYTES,
      onError() {
        throw new BusError("too_large", "The request is larger than 20 MiB. Hand a file over with: agent-bus deliver");
      },
    }),
  );
  for (const [name, route] of Object.entries<Route>(ROUTES))
    app.post(`/api/${name}`, async (c) => {
      const input = parseInput(route.input, parseJson(await c.req.text()));
      return Response.json((await route.run(input, { ...context, signal: c.req.raw.signal })) ?? {});
    });

  app.notFound(() => {
    throw new BusError("unknown_route", "The panel has nothing at this address.");
  });
  app.onError((thrown) => {
    const { code, message } = explain(thrown);
    return Response.json({ error: { code, message } }, { status: STATUS[code] ?? (code === "internal" ? 500 : 400) });
  });
  return app;
}
