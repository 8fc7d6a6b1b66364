import type { IncomingMessage, RequestListener } from "node:http";
import { addRoute, createRouter, findRoute } from "rou3";
import { MAX_BODY_BYTES, textTooLarge } from "../../bus/mail/message.ts";
import { parseJson } from "../../disk/text.ts";
import type { ErrorCode } from "../../error-codes.ts";
import { BusError, explain } from "../../errors.ts";
import { parseInput } from "../../operations/operation.ts";
import type { PageAssets } from "./bundle-page.ts";
import { checkSource, checkToken, isSecret, securityHeaders } from "./guards.ts";
import type { PanelContext, Route } from "./routes/route.ts";
import { ROUTES } from "./routes.ts";

interface Site {
  readonly port: number;
  readonly token: string;
  /** Exchanged once for the token. A browser is started with this, since other users can read its command line. */
  readonly ticket: string;
  readonly embedder: string | undefined;
  readonly assets: PageAssets;
  readonly context: PanelContext;
}

interface Reply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

type Handler = (request: IncomingMessage, params?: Record<string, string>) => Reply | Promise<Reply>;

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
<circle cx="11" cy="9.5" r="3" fill="#fff"/><circle cx="21" cy="22.5" r="3" fill="#fff"/></svg>`;

const STATUS: Partial<Record<ErrorCode, number>> = {
  no_token: 401,
  foreign_request: 403,
  unknown_route: 404,
  too_large: 413,
  internal: 500,
};

function reply(type: string, body: string, status = 200): Reply {
  return { status, headers: { "Content-Type": `${type}; charset=utf-8` }, body };
}

function failure(thrown: unknown): Reply {
  const { code, message } = explain(thrown);
  return reply("application/json", JSON.stringify({ error: { code, message } }), STATUS[code] ?? 400);
}

async function readInput(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let length = 0;
  // Read to the end even past the limit, since a browser sees no reply to a request that was cut off.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length <= 2 * MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (length > 2 * MAX_BODY_BYTES) throw textTooLarge();
  return parseJson(Buffer.concat(chunks).toString());
}

export function createApp({ port, token, ticket, embedder, assets, context }: Site): RequestListener {
  const router = createRouter<Handler>();
  let ticketUsed = false;
  addRoute(router, "GET", "/", () => reply("text/html", PAGE));
  addRoute(router, "GET", "/page.js", () => reply("text/javascript", assets.script));
  addRoute(router, "GET", "/page.css", () => reply("text/css", assets.style));
  addRoute(router, "GET", "/icon.svg", () => reply("image/svg+xml", ICON));
  addRoute(router, "GET", "/open/:ticket", (_, params) => {
    const isGood = !ticketUsed && isSecret(params?.ticket, ticket);
    ticketUsed ||= isGood;
    return { status: 302, headers: { Location: isGood ? `/?token=${token}` : "/" }, body: "" };
  });
  for (const [name, route] of Object.entries<Route>(ROUTES))
    addRoute(router, "POST", `/api/${name}`, async (request) => {
      checkToken(request, token);
      const result = await route.run(parseInput(route.input, await readInput(request)), context);
      return reply("application/json", JSON.stringify(result ?? {}));
    });

  const respond = async (request: IncomingMessage): Promise<Reply> => {
    checkSource(request, port);
    const found = findRoute(router, request.method, request.url?.split("?")[0] ?? "");
    if (!found) throw new BusError("unknown_route", "The panel has nothing at this address.");
    return found.data(request, found.params);
  };
  const always = securityHeaders(embedder);
  return async (request, response) => {
    const { status, headers, body } = await respond(request).catch(failure);
    response.writeHead(status, { ...always, ...headers }).end(body);
  };
}
