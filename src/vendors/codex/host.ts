import { basename, delimiter, join } from "node:path";
import { permissionOfSandbox } from "../../permission.ts";
import {
  EVENTS,
  filesPatched,
  GUARDED_TOOLS,
  hookSetting,
  serverCommand,
  toolHook,
} from "../../sessions/hooks/conventions.ts";
import { type Fields, type Host, SERVER, type Setting, type ToolCaller } from "../../sessions/host.ts";
import { DESKTOP_VARIABLES } from "../../system/desktop-notice.ts";
import { executableOf } from "../../system/processes/table.ts";
import { vendorVariables } from "../table.ts";
import { subcommand } from "./subcommand.ts";
import { makeWritableRoots } from "./writable-roots.ts";

const RING_TIMEOUT_MS = 30_000;

/** Codex gives an MCP server only the variables that its entry names. */
const FORWARDED = [
  "AGENT_BUS_ROOT",
  "AGENT_BUS_PEER",
  "AGENT_BUS_RUN",
  "AGENT_BUS_HOME",
  "XDG_CONFIG_HOME",
  "XDG_STATE_HOME",
  "XDG_DATA_HOME",
  ...DESKTOP_VARIABLES,
  // The agents that the server runs or wakes sign in with these.
  ...vendorVariables("login"),
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
];

/** What Codex says of its caller in the `_meta` of a tool call. A subagent is a thread within another's session. */
function callerOf(meta: Fields | undefined): ToolCaller {
  const sandbox = (meta?.["x-codex-turn-metadata"] as Fields | undefined)?.sandbox_mode;
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return { thread: text(meta?.threadId), root: text(meta?.sessionId), permission: permissionOfSandbox(sandbox) };
}

export const host: Host = {
  id: "codex",
  title: "Codex",
  executable: "codex",
  client: "codex-mcp-client",
  shared: true,
  callerOf,
  // Its daemon passes the environment of the first terminal to the sessions of all.
  sharesEnvironment: (hostArguments) => subcommand(hostArguments) === "app-server",
  events: EVENTS,
  editedPaths: (tool, input) => (tool === "apply_patch" ? filesPatched(input.command) : []),
  // Its model calls tools from a script, which is interrupted for a request after 30 s unless it says otherwise.
  waits: {
    usualMs: 25_000,
    advice: "In a script, loop while timedOut, and set yield_time_ms to 900000 in its @exec line.",
  },
  repeatsInstructions: true,
  transcriptReader: async () => (await import("./transcript.ts")).hookTextsSeen,
  doorbell: {
    queues: true,
    state({ session, hostArguments }) {
      // What is queued for `codex exec` would wait there until someone resumed the thread.
      if (["exec", "e"].includes(subcommand(hostArguments()) ?? "")) return undefined;
      return session ? "ready" : "unprompted";
    },
    async ring(text, { session = "", hostPid = 0 }) {
      const { execFile } = await import("node:child_process");
      const { commandFor, installFolders } = await import("../../system/programs.ts");
      // The host's own program starts sooner than npm's launcher, and is there when PATH has neither.
      const own = executableOf(hostPid) ?? "";
      const [command, ...leading] = /^codex(\.exe)?$/i.test(basename(own)) ? [own] : commandFor("codex");
      // A desktop app's PATH lacks the folders where npm puts Codex, and the Node that runs it.
      const env = { ...process.env, PATH: [process.env.PATH, ...installFolders()].filter(Boolean).join(delimiter) };
      const args = [...leading, "queue", "--thread", session, "--message", text];
      await new Promise((resolve, reject) => {
        const options = { env, timeout: RING_TIMEOUT_MS, windowsHide: true };
        execFile(command, args, options, (error) => (error ? reject(error) : resolve(undefined))).stdin?.end();
      });
    },
  },
  trust: { folderKey: "trust_level", trusted: "trusted", reviewsHooks: true },
  files(plan) {
    const project = join(plan.folder, ".codex");
    const user = process.env.CODEX_HOME || join(plan.home, ".codex");
    const tools = Object.fromEntries(plan.tools.map((tool) => [tool, { approval_mode: "approve" }]));
    const on = (event: string, hook: Fields, matcher?: string): Setting => hookSetting("codex", event, hook, matcher);
    return [
      {
        paths: [join(project, "config.toml")],
        userFile: { path: join(user, "config.toml") },
        settings: [
          { at: ["mcp_servers", SERVER], fields: { ...serverCommand(plan), tools } },
          { at: ["mcp_servers", SERVER, "env_vars"], items: FORWARDED },
          { at: ["sandbox_workspace_write", "writable_roots"], items: [plan.busFolder(project)], replacesUsers: true },
        ],
      },
      {
        paths: [join(project, "hooks.json")],
        userFile: { path: join(user, "hooks.json") },
        // Codex asks the user to trust a hook anew whenever it changes, and fails one that names a field it lacks.
        settings: [
          on("SessionStart", toolHook("source", "transcript_path")),
          on("UserPromptSubmit", toolHook("prompt")),
          on("PreToolUse", toolHook("cwd", "tool_name", "tool_input"), GUARDED_TOOLS),
          on("PostToolUse", toolHook()),
          on("Stop", toolHook()),
          on("Interrupt", { ...toolHook(), timeout: 3 }),
          on("PermissionRequest", toolHook("tool_name")),
        ],
      },
    ];
  },
  prepare: makeWritableRoots,
  globalAdvice: "It asks you once to review the hooks. Mail can wake it only after its first prompt.",
  advice: "It asks you to trust this folder, then to review the hooks. Mail can wake it only after its first prompt.",
};
