import * as v from "valibot";
import { readEditedFile } from "../../bus/edited-file.ts";
import { type Bus, busPath, folderOnBus } from "../../bus/layout.ts";
import { removeFile } from "../../disk/disk.ts";
import { withLock } from "../../disk/lock.ts";
import { replace } from "../../disk/publish.ts";
import { unlessDamaged } from "../../disk/read.ts";
import { formatJson } from "../../disk/text.ts";

const RecordSchema = v.object({ hosts: v.array(v.object({ host: v.string(), folder: v.string() })) });

/** The hosts that setup was asked for, and where, whether or not it succeeded. doctor checks each. */
export function recordedHosts(bus: Bus): { host: string; folder: string }[] {
  return unlessDamaged(() => readEditedFile(busPath(bus, "setup.json"), RecordSchema))?.hosts ?? [];
}

export function recordHosts(bus: Bus, ids: readonly string[], where: string, remove: boolean): void {
  const [path, folder] = [busPath(bus, "setup.json"), folderOnBus(bus, where)];
  withLock(bus.disk, "setup", (owner) => {
    const before = recordedHosts(bus);
    const others = before.filter((entry) => entry.folder !== folder || !ids.includes(entry.host));
    const hosts = remove ? others : [...others, ...ids.map((host) => ({ host, folder }))];
    if (hosts.length === 0) removeFile(path);
    else if (hosts.length !== before.length) replace(bus.disk, path, formatJson({ v: 1, hosts }), owner.stage());
  });
}
