import { signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";
import type * as v from "valibot";
import { sleep } from "../../../sleep.ts";
import type { ROUTES } from "../routes.ts";

export type RouteName = keyof typeof ROUTES;
export type Input<Name extends RouteName> = v.InferInput<(typeof ROUTES)[Name]["input"]>;
export type Result<Name extends RouteName> = Awaited<ReturnType<(typeof ROUTES)[Name]["run"]>>;

export class Failure extends Error {
  readonly code: string;

  constructor({ code, message }: { code: string; message: string }) {
    super(message);
    this.code = code;
  }
}

export const connection = signal<"live" | "silent" | "lost" | "no_token">("live");

const token = new URLSearchParams(location.search).get("token") ?? "";

/** The server answers `changes` within a second, so this long with no answer to anything means that it hangs. */
const SILENT_MS = 4_000;
let lastAnswerAt = 0;

export async function call<Name extends RouteName>(name: Name, input: Input<Name>): Promise<Result<Name>> {
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
  const watch = setInterval(() => {
    if (!document.hidden && Date.now() - lastAnswerAt >= SILENT_MS) connection.value = "silent";
  }, SILENT_MS);
  const { response, result } = await fetch(`/api/${name}`, request)
    .then(async (response) => ({ response, result: await response.json() }))
    .catch(() => {
      connection.value = "lost";
      throw new Failure({ code: "lost", message: "" });
    })
    .finally(() => clearInterval(watch));
  lastAnswerAt = Date.now();
  connection.value = response.status === 401 ? "no_token" : "live";
  if (!response.ok) throw new Failure(result.error);
  return result;
}

const queries = new Set<() => Promise<void>>();

/** Asks again for everything on screen. */
async function refresh(): Promise<void> {
  await Promise.all([...queries].map((query) => query()));
}

/** How many changes this page has made. */
export const changesMade = signal(0);

/** Changes something, and resolves once the screen has the outcome. */
export async function act<Name extends RouteName>(name: Name, input: Input<Name>): Promise<Result<Name>> {
  const result = await call(name, input);
  changesMade.value++;
  await refresh();
  return result;
}

export interface Live<T> {
  data?: T;
  error?: Failure;
}

/**
 * The result of a route, kept up to date while the component is on screen. With no input, nothing is asked.
 * `widens` is for an input that only asks for more of the same: what was shown stays until the rest has come.
 */
export function useLive<Name extends RouteName>(
  name: Name,
  input: Input<Name> | undefined,
  { widens = false } = {},
): Live<Result<Name>> {
  const key = JSON.stringify([name, input]);
  const [state, setState] = useState<Live<Result<Name>> & { key?: string }>({});
  // Asked before the first paint, which would only delay it.
  useLayoutEffect(() => {
    if (!input) return;
    let [asked, answered, shown] = [0, 0, ""];
    const query = async (): Promise<void> => {
      const turn = ++asked;
      const next = await call(name, input).then(
        (data) => ({ data }),
        (error: Failure) => ({ error }),
      );
      // While the server is away, what was on screen stays there.
      if (turn < answered || !queries.has(query) || connection.value !== "live") return;
      const text = JSON.stringify(next);
      if (text !== shown) setState({ ...next, key });
      [answered, shown] = [turn, text];
    };
    queries.add(query);
    void query();
    return () => queries.delete(query);
  }, [key]);
  return widens || state.key === key ? state : {};
}

/** Refreshes whenever the bus changes. */
export async function stayLive(): Promise<never> {
  for (let revision = -1; ; ) {
    try {
      // A browser has six connections for all its tabs, so a hidden one does not hold one open.
      ({ revision } = await call("changes", { revision: document.hidden ? -1 : revision }));
      await refresh();
      await sleep(document.hidden ? 2_000 : 15);
    } catch {
      await sleep(1_000);
    }
  }
}
