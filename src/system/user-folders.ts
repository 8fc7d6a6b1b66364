import { isAbsolute, join, resolve } from "node:path";
import { expandHome, homeFolder } from "./paths.ts";
import { IS_MACOS, IS_WINDOWS } from "./platform.ts";

export function configPath(): string {
  return join(userFolder("XDG_CONFIG_HOME", ".config", "APPDATA"), "config.json");
}

/** Where the run store goes, unless the config names a `storeDir`. */
export function stateFolder(): string {
  return userFolder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA");
}

/** The root of the home bus. Sandboxes may write that bus, so it contains neither the config nor the run store. */
export function homeBusFolder(): string {
  return join(userFolder("XDG_DATA_HOME", ".local/share", "LOCALAPPDATA"), "home");
}

function userFolder(xdgVariable: string, xdgDefault: string, windowsVariable: string): string {
  const { env } = process;
  if (env.AGENT_BUS_HOME) return resolve(expandHome(env.AGENT_BUS_HOME));
  const chosen = env[IS_WINDOWS ? windowsVariable : xdgVariable];
  // A relative path would let the current folder, perhaps a cloned repository, supply the config.
  if (chosen && isAbsolute(chosen)) return join(chosen, "agent-bus");
  return join(homeFolder(), IS_MACOS ? "Library/Application Support" : xdgDefault, "agent-bus");
}
