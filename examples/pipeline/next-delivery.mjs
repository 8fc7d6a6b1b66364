import { resolve } from "node:path";
import { patchState, watch } from "agent-bus";

/** Waits for a file and calls `use` with its path. If that throws, the delivery stays unread for the next try. */
export async function nextDelivery(root, name, use) {
  const done = new AbortController();
  const handle = ({ from, artifact }) => {
    if (!artifact) return;
    // The bus has already checked the file against the sender's sha256.
    if (artifact.status !== "ok") {
      const problem = `${artifact.path} from ${from} is ${artifact.status}`;
      patchState(root, name, { phase: "blocked", blockers: [problem] });
      throw new Error(problem);
    }
    use(resolve(root, artifact.path));
    done.abort();
  };
  await watch(root, name, handle, { signal: done.signal }).catch((error) => {
    if (!done.signal.aborted) throw error;
  });
}
