// The figures for scripts/bench/model.ts, as JSON. The sessions mostly sleep, so they run side by side.
import { cleanUp } from "../../support/bus.ts";
import { bytesAddedToClaude, charactersOfCodexLookup, requestsHeadless, requestsInTerminal } from "./measure.ts";

const TEN_MINUTES = 600;

async function requests(host) {
  const [inTerminal, headlessShort, headlessLong] = await Promise.all([
    requestsInTerminal(host, TEN_MINUTES),
    requestsHeadless(host, 3),
    requestsHeadless(host, TEN_MINUTES),
  ]);
  return { ...inTerminal, headlessShort, headlessLong };
}

try {
  const [bytes, lookup] = [await bytesAddedToClaude(), await charactersOfCodexLookup()];
  const [claude, codex] = await Promise.all([requests("claude"), requests("codex")]);
  console.log(JSON.stringify({ bytes, lookup, requests: { "Claude Code": claude, Codex: codex } }));
} finally {
  cleanUp();
}
