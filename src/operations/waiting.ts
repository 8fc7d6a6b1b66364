// How a model should wait. Each call that ends with nothing costs it a request.
import type { Context } from "./operation.ts";

/** Some hosts give up on a call after 60 s. */
const USUAL_WAIT_MS = 50_000;

export const COMES_AS_MAIL = "will come as mail and start a turn: do other work or end your turn, and do not poll.";

/** How long a tool blocks when the model names no time. */
export function usualWaitMs({ waits }: Context): number {
  return waits?.usualMs ?? USUAL_WAIT_MS;
}
