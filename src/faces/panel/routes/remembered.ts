import * as v from "valibot";
import { openPrivateFolder, privatePath } from "../../../config/private-store.ts";
import { removeFile } from "../../../disk/disk.ts";
import { replaceUnflushed } from "../../../disk/publish.ts";
import { readObject } from "../../../disk/read.ts";
import { sha256 } from "../../../hash.ts";
import { listNames, pathOf } from "../../../system/files.ts";
import { defineRoute, type PanelContext } from "./route.ts";

// A browser stores by port, and the panel's port is new at each start. So drafts and choices are stored here, a file each.

const FOLDER = "panel";
/** These hold on every bus. */
const SHARED_KEYS = ["theme", "lang", "notify"];

const hash = (text: string): string => sha256(text, 32);

function scopeOf(context: PanelContext): string {
  return hash(`${context.bus().root}\n${context.me().name}`);
}

export const remembered = defineRoute({
  input: v.strictObject({}),
  run(_, context) {
    const scope = scopeOf(context);
    const entries = ["shared", scope].flatMap((folder) =>
      listNames(privatePath(FOLDER, folder)).flatMap((file) => {
        const { key, value } = readObject(privatePath(FOLDER, folder, file)) ?? {};
        return typeof key === "string" && typeof value === "string" ? [[key, value] as const] : [];
      }),
    );
    return { scope, entries };
  },
});

/** An empty value is forgotten. */
export const remember = defineRoute({
  input: v.strictObject({ key: v.string(), value: v.string() }),
  run({ key, value }, context): undefined {
    const disk = openPrivateFolder(FOLDER);
    const path = pathOf(disk.dir, SHARED_KEYS.includes(key) ? "shared" : scopeOf(context), `${hash(key)}.json`);
    if (value) replaceUnflushed(disk, path, JSON.stringify({ key, value }));
    else removeFile(path);
  },
});
