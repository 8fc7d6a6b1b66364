import { statfsSync } from "node:fs";
import { resultOrError } from "../errors.ts";
import { IS_LINUX } from "./platform.ts";

/** By the type that Linux's statfs gives. */
const NETWORK_DISKS: Record<number, string> = {
  26985: "NFS",
  20859: "SMB",
  4266872130: "SMB",
  4283649346: "SMB",
  16914839: "9P",
  12805120: "Ceph",
  1397113167: "AFS",
  1702057286: "FUSE",
};

/** The kind of network or shared disk that `folder` is on, if it is on one. */
export function networkDiskKind(folder: string): string | undefined {
  if (/^\\\\(?!\?\\[a-z]:)/i.test(folder)) return "UNC";
  const stats = IS_LINUX ? resultOrError(() => statfsSync(folder)) : undefined;
  return stats && !(stats instanceof Error) ? NETWORK_DISKS[stats.type >>> 0] : undefined;
}
