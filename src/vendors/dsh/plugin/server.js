import { start } from "./child.js";

/**
 * @typedef {{ id?: number, result?: unknown, error?: { message: string }, method?: string, params: Ring }} Line
 * @typedef {{ session: string, cwd: string, text: string }} Ring
 */

const PATIENCE_MS = 10_000;

/** `agent-bus mcp --dsh`, which serves every session. It is started again whenever it is needed and has gone. */
export class Server {
  /** @type {(ring: Ring) => void} */
  onRing = () => {};
  /** @type {import("./child.js").Child | undefined} */
  #child;
  /** @type {Map<number, (line: Omit<Line, "params">) => void>} */
  #waiting = new Map();
  #lastId = 0;
  #closed = false;
  #ctx;

  /** @param {import("./api.ts").Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /**
   * @template Result
   * @param {string} method
   * @param {object} params
   * @returns {Promise<Result>}
   */
  request(method, params = {}, signal = AbortSignal.timeout(PATIENCE_MS)) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const child = this.#child ?? this.#start();
      const id = ++this.#lastId;
      const cancel = () => {
        child.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
        this.#waiting.get(id)?.({ error: { message: "agent-bus had not answered when the call was given up." } });
      };
      signal.addEventListener("abort", cancel);
      this.#waiting.set(id, ({ result, error }) => {
        this.#waiting.delete(id);
        signal.removeEventListener("abort", cancel);
        if (error) reject(new Error(error.message));
        else resolve(/** @type {Result} */ (result));
      });
      child.send({ jsonrpc: "2.0", id, method, params });
    });
  }

  close() {
    this.#closed = true;
    this.#child?.stop();
  }

  #start() {
    if (this.#closed) throw new Error("The agent-bus plugin has been unloaded.");
    const child = start(this.#ctx, ["mcp", "--dsh"], (/** @type {Line} */ line) => {
      if (line.method === "notifications/dsh/ring") this.onRing(line.params);
      else if (line.id !== undefined) this.#waiting.get(line.id)?.(line);
    });
    void child.ended.then((message) => {
      this.#child = undefined;
      for (const resolve of this.#waiting.values()) resolve({ error: { message } });
    });
    this.#child = child;
    return child;
  }
}
