import { join } from "node:path";
import { EVENTS, filesPatched, stringsAmong } from "../../sessions/hooks/conventions.ts";
import { type Host, SERVER } from "../../sessions/host.ts";
import { pluginText } from "./plugin.ts";

export const host: Host = {
  id: "opencode",
  title: "OpenCode",
  executable: "opencode",
  client: "opencode",
  events: { ...EVENTS, Idle: "idle" },
  editedPaths(tool, input) {
    if (/^(apply_)?patch$/.test(tool)) return filesPatched(input.patchText);
    return /^(edit|multiedit|write)$/.test(tool) ? stringsAmong(input.filePath) : [];
  },
  permission: ({ permission_mode: mode }) => (mode ? (mode === "plan" ? "read-only" : "edit") : undefined),
  files({ folder, home, program }) {
    const user = join(process.env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
    return [
      {
        paths: [join(folder, "opencode.json"), join(folder, "opencode.jsonc")],
        userFile: { path: join(user, "opencode.json") },
        settings: [{ at: ["mcp", SERVER], fields: { type: "local", command: [...program, "mcp"] } }],
      },
      {
        paths: [join(folder, ".opencode", "plugins", `${SERVER}.js`)],
        userFile: { path: join(user, "plugins", `${SERVER}.js`) },
        text: pluginText(program),
      },
    ];
  },
  advice: "Mail can wake it only after its first prompt.",
};
