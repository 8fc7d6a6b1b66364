import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { type Host, install } from "./install.ts";
import { ScriptedModel } from "./model.ts";

interface Place {
  readonly home: string;
  readonly project: string;
  readonly url: string;
  /** Whether the user has told the CLI to trust the project. */
  readonly trusted: boolean;
}

/** The variables, and the files under HOME, that point a CLI at the scripted model and keep it off the network. */
interface Recipe {
  readonly env?: Record<string, string>;
  readonly files?: Record<string, string | object>;
}

const KEY = "dummy-key";

const RECIPES: Record<Host, (place: Place) => Recipe> = {
  claude: ({ url, project, trusted }) => ({
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: {
      ".claude.json": {
        hasCompletedOnboarding: true,
        theme: "dark",
        customApiKeyResponses: { approved: [KEY], rejected: [] },
        projects: trusted ? { [project]: { hasTrustDialogAccepted: true } } : {},
      },
    },
  }),
  codex: ({ url, project, trusted }) => ({
    env: { MOCK_KEY: KEY },
    files: {
      ".codex/config.toml": `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_auto_start = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
${trusted ? `\n[projects.${JSON.stringify(project)}]\ntrust_level = "trusted"\n` : ""}`,
    },
  }),
  codebuddy: ({ url, project, trusted }) => ({
    env: { CODEBUDDY_BASE_URL: `${url}/v1`, CODEBUDDY_API_KEY: KEY, DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1" },
    files: { ".codebuddy/settings.json": { model: "mock-model", trustedDirectories: trusted ? [project] : [] } },
  }),
  copilot: ({ url, project, trusted }) => ({
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "mock-model",
    },
    files: { ".copilot/config.json": { trustedFolders: trusted ? [project] : [] } },
  }),
  qwen: ({ url, project, trusted }) => ({
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, OPENAI_MODEL: "mock-model" },
    files: {
      ".qwen/settings.json": {
        security: { auth: { selectedType: "openai" }, folderTrust: { enabled: true } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        // These would take steps from the script.
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
        ui: { enableFollowupSuggestions: false },
      },
      ".qwen/trustedFolders.json": trusted ? { [project]: "TRUST_FOLDER" } : {},
    },
  }),
  gemini: ({ url, project, trusted }) => ({
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url },
    files: {
      ".gemini/settings.json": {
        model: { name: "gemini-2.5-flash" },
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      },
      ".gemini/trustedFolders.json": trusted ? { [project]: "TRUST_FOLDER" } : {},
    },
  }),
  opencode: ({ url }) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // It installs packages for its plugins as it starts.
      npm_config_offline: "true",
      npm_config_fetch_retries: "0",
    },
    files: {
      ".config/opencode/opencode.json": {
        model: "mock/mock-model",
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { "mock-model": { limit: { context: 200_000, output: 8_000 } }, "other-model": {} },
          },
        },
      },
    },
  }),
  openclaw: ({ url }) => ({
    files: {
      ".openclaw/openclaw.json": {
        models: {
          providers: {
            mock: {
              baseUrl: `${url}/v1`,
              apiKey: KEY,
              api: "openai-completions",
              models: [{ id: "mock-model", name: "mock" }],
            },
          },
        },
        agents: { defaults: { model: { primary: "mock/mock-model" } } },
        update: { checkOnStart: false },
        discovery: { mdns: { mode: "off" } },
        gateway: { mode: "local", port: freePort(), bind: "loopback", auth: { mode: "token", token: "dummy-token" } },
      },
    },
  }),
  dsh: ({ url }) => ({ env: { DEEPSEEK_API_KEY: KEY, DEEPSEEK_BASE_URL: url } }),
};

export function freePort(): number {
  const server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = server;
  server.stop(true);
  return port;
}

/** Writes a file and its folders. An object is written as JSON. */
export function put(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

export interface Scratch<H extends Host> extends Disposable {
  readonly dir: string;
  readonly home: string;
  /** An empty git repository. */
  readonly project: string;
  /** The whole environment for a child: nothing is inherited. Its PATH holds the CLIs. */
  readonly env: Record<string, string>;
  /** Each CLI has a model of its own. */
  readonly models: Record<H, ScriptedModel>;
}

/**
 * A scratch HOME and project in which the real `hosts` talk to scripted models. Declare it with `using`.
 * Sandboxes leave the system's temporary folder writable, so a test of them passes another `parent`.
 */
export async function scratch<H extends Host>(
  hosts: H[],
  { trusted = true, parent = tmpdir() } = {},
): Promise<Scratch<H>> {
  const installed: string[][] = [];
  for (const host of hosts) installed.push(await install(host));
  mkdirSync(parent, { recursive: true });
  const dir = realpathSync(mkdtempSync(join(parent, "agent-bus-real-")));
  const [home, project] = [join(dir, "home"), join(dir, "project")];
  const PATH = [...new Set([...installed.flat(), "/usr/bin", "/bin"])].join(delimiter);
  const env = { HOME: home, PATH, LANG: "C.UTF-8", SHELL: "/bin/bash", AGENT_BUS_HOME: join(home, "agent-bus") };
  mkdirSync(home);
  execFileSync("git", ["init", "--quiet", project], { env });
  const models = Object.fromEntries(hosts.map((host) => [host, new ScriptedModel()])) as Record<H, ScriptedModel>;
  for (const host of hosts) {
    const recipe = RECIPES[host]({ home, project, trusted, url: models[host].url });
    Object.assign(env, recipe.env);
    for (const [path, content] of Object.entries(recipe.files ?? {})) put(join(home, path), content);
  }
  const dispose = (): void => {
    for (const host of hosts) models[host].stop();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  return { dir, home, project, env, models, [Symbol.dispose]: dispose };
}
