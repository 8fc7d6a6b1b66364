import { join, resolve } from "node:path";
import type { Permission } from "../../bus/seats.ts";
import { EVENTS, stringsAmong } from "../conventions.ts";
import type { ConfigFile, Host } from "../host.ts";
import { PLUGIN, pluginFiles } from "./package.ts";

/** A mode that we do not know gives the least. */
export function permissionOfMode(mode: unknown): Permission {
  return mode === "danger-full-access" ? "full" : mode === "workspace-write" ? "edit" : "read-only";
}

/** DeepSeek Harness. One process runs the sessions of every workspace, and our plugin in it speaks for them all. */
export const dsh: Host = {
  id: "dsh",
  title: "DeepSeek Harness",
  executable: "dsh",
  client: PLUGIN,
  shared: true,
  events: EVENTS,
  editedPaths(tool, input) {
    if (tool === "str_replace_editor") return input.command === "view" ? [] : stringsAmong(input.path);
    return /^(edit|write)$/.test(tool) ? stringsAmong(input.file_path) : [];
  },
  permission: ({ mode }) => permissionOfMode(mode),
  doorbell: {
    state: () => "ready",
    queues: true,
    sleeps: true,
    ring: (text, { session, notify }) => notify("notifications/dsh/ring", { session, text }),
  },
  files({ home, program }) {
    const given = process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : "~/.dsh";
    const dshHome = resolve(given.replace(/^~(?=$|[\\/])/, () => home));
    // Every profile finds a package here, and it outlasts a deleted profiles/, without which the row would stop a boot.
    const folder = join(dshHome, "node_modules", PLUGIN);
    return [
      ...pluginFiles(program).map(([name, text]): ConfigFile => ({ paths: [join(folder, name)], text })),
      {
        paths: [join(dshHome, "cordis.patch.yml")],
        settings: [{ at: ["list"], items: [{ insert: [{ id: PLUGIN, name: PLUGIN }] }] }],
      },
    ];
  },
  advice: "The plugin is your own, not the project's: it serves every workspace, each on its own bus. Restart DSH.",
};
