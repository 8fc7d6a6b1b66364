import { resolve } from "node:path";
import { BusError } from "../errors.ts";
import type { Permission } from "../permission.ts";
import { didYouMean, quote } from "../text.ts";
import { type AgentsConfig, badConfig, type UserDescriptor } from "./config.ts";
import { configPath, expandHome } from "./home.ts";
import type { Family } from "./types.ts";

/** How to start one agent. `permissions` lists the levels that it can be held to; absent means all. */
export interface Descriptor extends UserDescriptor {
  /** Why it cannot be driven. */
  readonly unsupported?: string;
}

/** Nothing makes these agents ask before they act. */
const UNCONFINED: Permission[] = ["full"];
const CODEBUDDY_LOGIN = "run codebuddy and type /login, or set CODEBUDDY_API_KEY";
const QODER_CN_SCRIPT =
  "app.asar.unpacked/node_modules/@qoder-ai/qoder-cn-agent-sdk/dist/_worker/qoder-worker-runtime.obf.mjs";
const app = (name: string, path: string): string => `/Applications/${name}.app/Contents/Resources/${path}`;

function row(id: string, name: string, family: Family, commandLine: string, login: string): Descriptor {
  const [executable = id, ...args] = commandLine.split(" ");
  return { id, name, family, command: { executable, args }, login };
}

function acp(id: string, name: string, commandLine: string): Descriptor {
  const login = `run ${commandLine.split(" ")[0]} in a terminal and sign in`;
  return { ...row(id, name, "acp", commandLine, login), permissions: UNCONFINED };
}

function bundled(id: string, name: string, family: Family, script: string, ...args: string[]): Descriptor {
  const command = { executable: app(name, script), interpreter: "node", args };
  return { id, name, family, command, login: `open ${name} and sign in` };
}

function undrivable(id: string, name: string, unsupported: string): Descriptor {
  return { id, name, family: "generic", command: { executable: id }, unsupported };
}

const BUILT_IN: readonly Descriptor[] = [
  row("claude", "Claude Code", "claude", "claude", "run claude auth login, or set ANTHROPIC_API_KEY"),
  row("codex", "Codex", "codex", "codex", "run codex login"),
  row("gemini", "Gemini CLI", "gemini", "gemini --acp", "run gemini and sign in, or set GEMINI_API_KEY"),
  row("opencode", "OpenCode", "opencode", "opencode", "run opencode auth login"),
  row("codebuddy", "CodeBuddy", "codebuddy", "codebuddy", CODEBUDDY_LOGIN),
  row("codebuddy-acp", "CodeBuddy over ACP", "codebuddy-acp", "codebuddy --acp", CODEBUDDY_LOGIN),
  row("openclaw", "OpenClaw", "openclaw", "openclaw", "run openclaw configure"),
  row("dsh", "DeepSeek Harness", "dsh", "dsh", "set DEEPSEEK_API_KEY"),
  bundled("workbuddy", "WorkBuddy", "codebuddy", "app.asar.unpacked/cli/bin/codebuddy"),
  bundled("workbuddy-ai", "WorkBuddy AI", "codebuddy", "app.asar.unpacked/cli/bin/codebuddy"),
  bundled("autoclaw", "AutoClaw", "openclaw", "gateway/openclaw/openclaw.mjs", "--profile", "autoclaw"),
  acp("hermes", "Hermes", "hermes acp"),
  acp("kimi", "Kimi CLI", "kimi acp"),
  acp("kiro", "Kiro CLI", "kiro-cli acp"),
  acp("qoder", "Qoder CLI", "qodercli --acp"),
  acp("qoderclicn", "Qoder CLI CN", "qoderclicn --acp"),
  {
    ...bundled("qoder-cn", "Qoder CN", "acp", QODER_CN_SCRIPT, "--acp"),
    permissions: UNCONFINED,
    login: "run qoderclicn login",
  },
  acp("trae", "Trae CLI", "traecli acp serve"),
  acp("grok", "Grok CLI", "grok --no-auto-update agent stdio"),
  acp("qwenpaw", "QwenPaw", "qwenpaw acp"),
  acp("reasonix", "Reasonix", "reasonix acp"),
  acp("mcode", "MCode", "mcode acp"),
  acp("dim", "Dim", "dim acp"),
  { id: "generic", name: "Any command", family: "generic", command: { executable: "agent-cli" } },
  undrivable("mimo", "MiMo", "Its agent is sealed inside the desktop app, with no CLI, ACP endpoint or socket."),
  undrivable("zcode", "ZCode", "Its CLI speaks a protocol of its own, for which there is no driver."),
];

/** Other names that people know these agents by. */
const ALIASES = new Map([
  ["claude-code", "claude"],
  ["codebuddy-code", "codebuddy"],
  ["codebuddy-code-acp", "codebuddy-acp"],
]);

function allDescriptors({ descriptors, overrides, allowedAgents }: AgentsConfig): Descriptor[] {
  const repeated = descriptors.find(({ id }, index) => descriptors.findIndex((other) => other.id === id) < index);
  if (repeated) throw badConfig(`agents.descriptors has the id ${quote(repeated.id)} twice. Keep one`);
  const all = [...descriptors, ...BUILT_IN.filter(({ id }) => !descriptors.some((own) => own.id === id))];
  const ids = all.map(({ id }) => id);
  for (const [key, named] of Object.entries({ overrides: Object.keys(overrides), allowedAgents })) {
    const unknown = named.find((id) => !ids.includes(id) && !ALIASES.has(id));
    if (unknown) {
      throw badConfig(
        `agents.${key} names no agent ${quote(unknown)}.${didYouMean(unknown, ids)} Use one of ${ids.join(", ")}`,
      );
    }
  }
  return all;
}

const isNamed = ({ id }: Descriptor, name: string): boolean => id === name || id === ALIASES.get(name);
const withoutUnset = <T extends object>(fields: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;

/** Applies the config's override, then `<PREFIX>_PATH` and `<PREFIX>_MODEL`. */
function overridden(base: Descriptor, { overrides }: AgentsConfig): Descriptor {
  const override = Object.entries(overrides).find(([name]) => isNamed(base, name))?.[1];
  const merged = {
    ...base,
    ...withoutUnset(override),
    command: { ...base.command, ...withoutUnset(override?.command) },
  };
  const path = process.env[`${envPrefix(merged)}_PATH`];
  const executable = path ? (/[/\\]/.test(path) ? resolve(expandHome(path)) : path) : merged.command.executable;
  // A built-in interpreter suits the built-in script, not whatever program replaces it.
  const replaced = executable !== base.command.executable && BUILT_IN.includes(base) && !/\.[cm]?js$/.test(executable);
  const interpreter = replaced ? override?.command?.interpreter : merged.command.interpreter;
  const model = process.env[`${envPrefix(merged)}_MODEL`] || merged.model;
  return { ...merged, model, command: { ...merged.command, executable, interpreter } };
}

export function envPrefix({ id, envPrefix }: Descriptor): string {
  return envPrefix ?? id.toUpperCase().replace(/[.-]/g, "_");
}

/** Every known agent, the user's own first. */
export function listDescriptors(config: AgentsConfig): Descriptor[] {
  return allDescriptors(config).map((descriptor) => overridden(descriptor, config));
}

export function findDescriptor(config: AgentsConfig, typed: string): Descriptor {
  const all = allDescriptors(config);
  const found = all.find((descriptor) => isNamed(descriptor, typed.trim().toLowerCase()));
  if (found) return overridden(found, config);
  const ids = all.filter(({ unsupported }) => !unsupported).map(({ id }) => id);
  throw new BusError(
    "unknown_agent",
    `agent ${quote(typed)} is not known.${didYouMean(typed, ids)} Use one of: ${ids.join(", ")}. agents probe shows which are installed.`,
  );
}

/** Why this agent may not be run, whether or not it is installed. */
export function whyBarred(descriptor: Descriptor, { allowedAgents }: AgentsConfig): string | undefined {
  if (descriptor.unsupported) return descriptor.unsupported;
  if (allowedAgents.length === 0 || allowedAgents.some((name) => isNamed(descriptor, name))) return undefined;
  return `agents.allowedAgents in ${configPath()} allows only: ${allowedAgents.join(", ")}.`;
}
