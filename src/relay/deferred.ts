interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/** A promise that is resolved or rejected from outside. Node 20 has no built-in one. */
export function deferred<T>(): Deferred<T> {
  let callbacks!: Omit<Deferred<T>, "promise">;
  const promise = new Promise<T>((resolve, reject) => {
    callbacks = { resolve, reject };
  });
  return { promise, ...callbacks };
}
