import { join, resolve } from "node:path";
import { type Permission, permissionOfSandbox } from "../../permission.ts";
import { EVENTS, stringsAmong } from "../../sessions/hooks/conventions.ts";
import type { ConfigFile, Fields, Host } from "../../sessions/host.ts";
import { expandHome } from "../../system/paths.ts";
import { PLUGIN, pluginFiles } from "./package.ts";

/** A mode that we do not know gives the least. */
export function permissionOfMode(mode: unknown): Permission {
  return permissionOfSandbox(mode) ?? "read-only";
}

function isOurRow(row: unknown): boolean {
  const inserted = (row as Fields | null)?.insert;
  return Array.isArray(inserted) && inserted.length === 1 && inserted[0]?.id === PLUGIN;
}

/** DeepSeek Harness. One process runs the sessions of every workspace, and our plugin in it speaks for them all. */
export const host: Host = {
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
  files({ program }) {
    const given = process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : "~/.dsh";
    const dshHome = resolve(expandHome(given));
    // Every profile finds a package here, and it outlasts a deleted profiles/.
    const folder = join(dshHome, "node_modules", PLUGIN);
    // DSH does not boot while an enabled row names a missing package. `__jsExpr` is how it stores a `!!js` value.
    const isGone = `!process.getBuiltinModule("node:fs").existsSync(${JSON.stringify(join(folder, "package.json"))})`;
    const row = { insert: [{ id: PLUGIN, name: PLUGIN, disabled: { __jsExpr: isGone } }] };
    return [
      ...pluginFiles(program).map(
        ([name, text]): ConfigFile => ({ paths: [join(folder, name)], everywhere: true, text }),
      ),
      {
        paths: [join(dshHome, "cordis.patch.yml")],
        everywhere: true,
        settings: [{ at: ["list"], items: [row], isOurs: isOurRow }],
      },
    ];
  },
  advice: "The plugin is your own, not the project's: it serves every workspace, each on its own bus. Restart DSH.",
};
