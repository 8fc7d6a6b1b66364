import { readdirSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { ignoreCodes } from "../../errors.ts";
import { ABSENT, exists } from "../../system/files.ts";
import type { Bus } from "../layout.ts";
import { fold, nameFrom } from "./names.ts";
import { listParticipants, readProfile } from "./participants.ts";

interface Project {
  /** The participant that works there, or a name that is free for one. */
  name: string;
  folder: string;
}

const DEPTH = 3;
const MOST_FOLDERS = 5_000;
const SKIPPED = ["node_modules", "dist"];

/** The root and the folders under it that contain `.git` or `package.json`, nearest first. Links are not followed. */
function projectFolders(root: string): string[] {
  const found: string[] = [];
  const queue = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of queue) {
    if (exists(join(folder, ".git")) || exists(join(folder, "package.json"))) found.push(folder);
    if (depth === DEPTH || queue.length > MOST_FOLDERS) continue;
    const entries =
      ignoreCodes(["EACCES", "EPERM", ...ABSENT], () => readdirSync(folder, { withFileTypes: true })) ?? [];
    const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    for (const name of names.sort())
      if (!name.startsWith(".") && !SKIPPED.includes(name))
        queue.push({ folder: join(folder, name), depth: depth + 1 });
  }
  return found;
}

/** `except` is a participant who works in no project, wherever it joined from. `more` count as projects too. */
export function findProjects(bus: Bus, except: string, more: readonly string[] = []): Project[] {
  const workers = new Map<string, string>();
  const taken = new Set<string>();
  for (const name of listParticipants(bus)) {
    const { folder } = readProfile(bus, name);
    if (folder !== undefined && name !== except) workers.set(resolve(bus.root, folder), name);
    taken.add(fold(name));
  }
  return [...new Set([...projectFolders(bus.root), ...more])].map((folder) => {
    const [short, long] = [nameFrom(basename(folder)), nameFrom(relative(bus.root, folder) || basename(folder))];
    let name = workers.get(folder) ?? (taken.has(fold(short)) ? long : short);
    for (let count = 2; !workers.has(folder) && taken.has(fold(name)); count++) name = `${long}-${count}`;
    taken.add(fold(name));
    return { name, folder };
  });
}
