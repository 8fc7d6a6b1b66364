import { readObject } from "../../disk/read.ts";
import { resultOrError } from "../../errors.ts";
import { pathOf } from "../../system/files.ts";
import { BUS_FOLDER } from "../layout.ts";
import { namedFolders } from "./names.ts";

/** Who is on another bus. It is only looked at: opening it could upgrade it or change its mode. */
export function namesOnBusAt(root: string): string[] {
  const folder = pathOf(root, BUS_FOLDER, "participants");
  const names = resultOrError(() =>
    namedFolders(folder, "state.json").filter((name) => {
      const profile = readObject(pathOf(folder, name, "profile.json"));
      return !profile?.left_at && profile?.kind !== "person";
    }),
  );
  return names instanceof Error ? [] : names;
}
