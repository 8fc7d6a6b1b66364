import { readFileSync } from "node:fs";
import {
  type Authenticator,
  credsAuthenticator,
  errors,
  type NodeConnectionOptions,
  nkeyAuthenticator,
} from "@nats-io/transport-node";
import { decodeText } from "../disk/text.ts";
import { BusError, systemCode } from "../errors.ts";
import { oneLine } from "../text.ts";

/** The variables that NATS's own command line reads. */
const SETTINGS = ["USER", "PASSWORD", "TOKEN", "CREDS", "NKEY", "CA", "CERT", "KEY"] as const;
const SIGN_IN = "Set NATS_CREDS, NATS_NKEY, NATS_TOKEN, or NATS_USER and NATS_PASSWORD.";

type Settings = Partial<Record<(typeof SETTINGS)[number], string>>;

/** How to reach `server`. Takes the secrets out of the environment, so that an agent that we wake inherits none. */
export function connectionOptions(server: string, site: string): NodeConnectionOptions & { servers: string[] } {
  const urls = server.split(",").map(parseServer);
  const settings: Settings = {};
  for (const name of SETTINGS) {
    const value = process.env[`NATS_${name}`];
    if (value) settings[name] = value;
    delete process.env[`NATS_${name}`];
  }
  const { USER: user, PASSWORD: pass, TOKEN: token } = settings;
  const [ca, cert, key] = (["CA", "CERT", "KEY"] as const).map((name) => readSetting(settings, name));
  const authenticator = authenticatorOf(settings);
  return {
    servers: urls.map(({ protocol, host }) => `${protocol}//${host}`),
    name: `agent-bus relay ${site}`,
    // Each connection starts afresh from what is on the disk and the server, so none is ever resumed.
    reconnect: false,
    ignoreClusterUpdates: true,
    resolve: false,
    noAsyncTraces: true,
    timeout: 10_000,
    pingInterval: 5_000,
    ...(user && { user, pass: pass ?? "" }),
    ...(token && { token }),
    ...(authenticator && { authenticator }),
    // The client ignores the scheme, and would send its secrets in the clear to a server that offers no TLS.
    ...((ca || cert || urls.some(({ protocol }) => protocol === "tls:")) && {
      tls: { ...(ca && { ca }), ...(cert && { cert }), ...(key && { key }) },
    }),
  };
}

/** Never repeats what was typed, which may contain a password. */
function parseServer(typed: string): URL {
  if (typed.includes("@"))
    throw new BusError(
      "invalid_input",
      `--server may not contain a secret, since any user can list a command line. ${SIGN_IN}`,
    );
  const address = typed.includes("://") ? typed.trim() : `nats://${typed.trim()}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.hostname && ["nats:", "tls:"].includes(url.protocol)) return url;
  throw new BusError("invalid_input", "--server must look like nats://HOST:4222 or tls://HOST:4222.");
}

function readSetting(settings: Settings, name: keyof Settings): string | undefined {
  const path = settings[name];
  try {
    return path && (decodeText(readFileSync(path)) ?? "").replaceAll("\r\n", "\n");
  } catch (error) {
    // The value is left out, in case it is the secret itself.
    throw new BusError(
      "invalid_input",
      `NATS_${name} must be the path of a file that can be read (${systemCode(error)}).`,
    );
  }
}

function authenticatorOf(settings: Settings): Authenticator | undefined {
  const name = settings.CREDS ? "CREDS" : "NKEY";
  const text = readSetting(settings, name);
  if (text === undefined) return undefined;
  const bytes = (secret: string): Uint8Array => new TextEncoder().encode(secret);
  const seed = /^\s*(SU[A-Z2-7]{56})\s*$/m.exec(text)?.[1] ?? "none";
  const authenticator =
    name === "CREDS"
      ? credsAuthenticator(bytes(`${text.replace(/^[ \t]+|[ \t]+$/gm, "")}\n`))
      : nkeyAuthenticator(bytes(seed));
  try {
    authenticator("trial");
    return authenticator;
  } catch {
    const wanted =
      name === "CREDS" ? "a user's JWT and seed, as nsc writes them" : "a user's seed, which starts with SU";
    throw new BusError("invalid_input", `The file that NATS_${name} names does not contain ${wanted}.`);
  }
}

/** Node's codes for a failed TLS handshake, such as ERR_TLS_CERT_ALTNAME_INVALID. */
const TLS_CODE = /CERT|TLS|SSL|^UNABLE_TO_|^INVALID_CA$/;
/** The NATS protocol's own name for this error, and the client's for the next. Neither has a code. */
const [SIGN_IN_TIMED_OUT, NO_TLS_OFFERED] = ["Authentication Timeout", "server does not support 'tls'"];

/** Says why a connection failed. After any code but `relay_unreachable` the user must change something. */
export function explainFailure(error: unknown, server: string): BusError {
  if (error instanceof BusError) return error;
  const { message = "the connection closed", name, code, cause } = (error ?? {}) as Error & { code?: unknown };
  if (cause instanceof errors.PermissionViolationError) return explainFailure(cause, server);
  const text = oneLine(message.replace(/\.$/, ""));
  const refused = (cure: string): BusError => new BusError("relay_refused", `Cannot use ${server}: ${text}. ${cure}`);
  if (error instanceof errors.AuthorizationError && !message.includes(SIGN_IN_TIMED_OUT)) return refused(SIGN_IN);
  if (error instanceof errors.PermissionViolationError)
    return refused("Allow this user the subjects that docs/relay.md lists.");
  if (
    message === NO_TLS_OFFERED ||
    [code, (cause as { code?: unknown })?.code].some((each) => TLS_CODE.test(`${each}`))
  )
    return refused("Check the server's TLS settings, and NATS_CA, NATS_CERT and NATS_KEY.");
  // The client reports this for any request that nobody answers, as happens while a cluster elects a leader.
  if (name === "JetStreamNotEnabled")
    return new BusError(
      "relay_unreachable",
      `JetStream does not answer at ${server}. Check that this account may use it.`,
    );
  const onDisk = (error as { path?: unknown } | undefined)?.path !== undefined || code === "ENOSPC";
  const what = onDisk || name === "JetStreamApiError" ? "Cannot exchange mail with" : "Cannot reach";
  return new BusError("relay_unreachable", `${what} ${server}: ${text}.`);
}
