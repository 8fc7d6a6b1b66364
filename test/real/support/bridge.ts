import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { start, succeeded } from "../../support/bus.ts";
import { OUTSIDE_TMP } from "./outside-tmp.ts";
import { put, scratch } from "./scratch.ts";
import { CALL_USAGE } from "./wire.ts";

/** What `calls` calls to the scripted model cost. */
export function tokensOf(calls) {
  const { input, output, cacheRead } = CALL_USAGE;
  return { inputTokens: input * calls, outputTokens: output * calls, cacheReadTokens: cacheRead * calls };
}

/** agent-bus in a scratch project with one real CLI. Commands are async, since the model runs in this process. */
export async function realBridge(host, { trusted = true } = {}) {
  const place = await scratch([host], { trusted, parent: OUTSIDE_TMP });
  const { dir, home, project, env } = place;
  const mergeIntoHome = (path, fields) => {
    const file = join(home, path);
    put(file, { ...(existsSync(file) && JSON.parse(readFileSync(file, "utf8"))), ...fields });
  };
  const configure = (agents) =>
    mergeIntoHome("agent-bus/config.json", { agents: { maxPermission: "full", ...agents } });
  configure({});
  const cli = async (...args) => succeeded(args, await start(project, ["--json", ...args], { env }).done);
  const agents = (...args) => cli("agents", ...args);
  const result = async (id) => (await agents("wait", id, "--timeout", "4m")).sessions[0].result;
  return {
    dir,
    home,
    project,
    env,
    model: place.models[host],
    cli,
    agents,
    result,
    configure,
    mergeIntoHome,
    finish: async (...args) => result((await agents("run", ...args)).sessionId),
    changes: () => execFileSync("git", ["status", "--porcelain", "-uall"], { cwd: project, env, encoding: "utf8" }),
    /** Adds to the record of a run that has ended, for its next turn. */
    equip: (id, equipment) => mergeIntoHome(`agent-bus/runs/${id}/run.json`, equipment),
    async [Symbol.asyncDispose]() {
      for (const { sessionId, terminal } of (await agents("status")).sessions) {
        if (!terminal) await agents("cancel", sessionId);
        if (process.env.AGENT_BUS_TEST_VERBOSE)
          console.error(
            (await agents("output", sessionId, "--limit", "500")).messages
              .map(({ type, tool = "", text }) => `${type} ${tool} ${text.slice(0, 400)}`)
              .join("\n"),
          );
      }
      place[Symbol.dispose]();
    },
  };
}
