import { closeSync, fstatSync, openSync, realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { blocksOf, cannotRead, READ_FLAGS } from "../../disk/read.ts";
import { BusError, systemCode } from "../../errors.ts";
import { isWithin } from "../../system/paths.ts";
import { oneLine } from "../../text.ts";
import type { Bus } from "../layout.ts";
import type { Workspace } from "../participants/workspace.ts";
import type { Artifact, Message } from "./message.ts";

/** Hashes a file for delivery. One outside `workspace` is refused. */
export function describeFile(bus: Bus, path: string, workspace?: Workspace): Artifact {
  try {
    const real = realpathSync.native(path);
    if (workspace && !workspace.hasFile(real))
      throw new BusError(
        "outside_bus",
        `${oneLine(path)} is outside ${workspace.top} and its worktrees. Copy it there first.`,
      );
    const digest = hashFile(real);
    if (!digest)
      throw new BusError("not_a_file", `${oneLine(path)} is not a regular file. To deliver a folder, pack it first.`);
    return { path: isWithin(real, bus.root) ? relative(bus.root, real).replaceAll(sep, "/") : real, ...digest };
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** Adds `artifact.status` to a delivery. */
export function verifyArtifact(bus: Bus, message: Message, workspace?: Workspace): Message {
  const { artifact } = message;
  if (!artifact) return message;
  // No reader works in the root of the home bus, so a path from there would mean nothing to it.
  const path = bus.isHome ? resolve(bus.root, artifact.path) : artifact.path;
  return { ...message, artifact: { ...artifact, path, status: statusOf(bus, artifact, workspace) } };
}

function statusOf(bus: Bus, artifact: Artifact, workspace: Workspace | undefined): NonNullable<Artifact["status"]> {
  try {
    const real = realpathSync.native(resolve(bus.root, artifact.path));
    if (workspace && !workspace.hasFile(real)) return "unchecked";
    return hashFile(real, artifact.bytes)?.sha256 === artifact.sha256.toLowerCase() ? "ok" : "changed";
  } catch (error) {
    return ["EACCES", "EPERM"].includes(systemCode(error) ?? "") ? "unchecked" : "missing";
  }
}

/** Undefined for anything but a regular file, or for one that does not have the expected size. */
function hashFile(path: string, expectedBytes?: number): { sha256: string; bytes: number } | undefined {
  const fd = openSync(path, READ_FLAGS);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile() || (expectedBytes ?? stats.size) !== stats.size) return undefined;
    // Loaded here, since importing it would cost every other verb a third of its time.
    const { createHash } = process.getBuiltinModule("node:crypto");
    const hash = createHash("sha256");
    let bytes = 0;
    for (const block of blocksOf(fd, Math.min(stats.size + 1, 1 << 20))) {
      hash.update(block);
      bytes += block.length;
    }
    return { sha256: hash.digest("hex"), bytes };
  } finally {
    closeSync(fd);
  }
}
