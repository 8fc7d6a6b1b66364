const TIMEOUT_MS = 5_000;

/** Writes lines of JSON to the socket on which a host takes messages for its session. It gives no receipt. */
export async function writeToInbox(host: string, path: string, lines: readonly object[]): Promise<void> {
  const { connect } = await import("node:net");
  await new Promise((resolve, reject) => {
    const socket = connect({ path }).on("error", reject).on("finish", resolve).resume();
    socket.setTimeout(TIMEOUT_MS, () => socket.destroy(new Error(`${host} took no message`)));
    socket.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  });
}
