import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { BusError } from "../../errors.ts";

/** Sent with every response. `embedder` is the one origin that may show the panel in a frame. */
export function securityHeaders(embedder: string | undefined): Record<string, string> {
  const policy = [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${embedder ?? "'none'"}`,
    "require-trusted-types-for 'script'",
  ];
  return {
    "Content-Security-Policy": policy.join("; "),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
  };
}

/** Another Host is a site whose name was pointed at this machine; another Origin is a site that calls it. */
export function checkSource({ headers: { host = "", origin } }: IncomingMessage, port: number): void {
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (hosts.includes(host) && (origin === undefined || origin === `http://${host}`)) return;
  throw new BusError("foreign_request", `The panel answers only its own page, at http://${hosts[0]}/.`);
}

export function isSecret(given: string | undefined, secret: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export function checkToken({ headers }: IncomingMessage, token: string): void {
  if (isSecret(headers.authorization, `Bearer ${token}`)) return;
  throw new BusError("no_token", "The token is missing or old. Open the link that agent-bus ui printed.");
}
