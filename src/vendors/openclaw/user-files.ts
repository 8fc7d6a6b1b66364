import { join } from "node:path";

/** Where OpenClaw keeps its state and its config, for this environment and profile. */
export function userFiles(
  env: NodeJS.ProcessEnv,
  home: string,
  profile = env.OPENCLAW_PROFILE,
): { state: string; config: string } {
  const name = profile && profile !== "default" ? `.openclaw-${profile}` : ".openclaw";
  const state = env.OPENCLAW_STATE_DIR || join(env.OPENCLAW_HOME || home, name);
  return { state, config: env.OPENCLAW_CONFIG_PATH || join(state, "openclaw.json") };
}
