// What readies a bus for one timed call by `web`.
import * as library from "../../src/index.ts";

export function mailWeb(root: string, body = "A body"): string {
  return library.sendAnnounce(root, "api", "web", { subject: "A subject", body }).id;
}

export function answeredAsk(root: string): string {
  const { id } = library.sendAsk(root, "web", "api", { subject: "Done?" });
  library.sendAnswer(root, "api", id, { subject: "Yes" });
  return id;
}

/** Gives `value`, once the first argument has been worked out. */
export function after<T>(_prepared: unknown, value: T): T {
  return value;
}
