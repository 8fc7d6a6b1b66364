import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newBus } from "../support/bus.ts";

/** A bus on which web and api are in #team. */
export function newTeam(...others) {
  const bus = newBus("web", "api", ...others);
  bus.web("group", "create", "team");
  bus.web("group", "add", "team", "web", "api", ...others);
  return bus;
}

/** Every path under a folder, with its content and its number of hard links. */
export function snapshot(folder) {
  return Object.fromEntries(
    readdirSync(folder, { recursive: true }).map((file) => {
      const stats = lstatSync(join(folder, file));
      return [file, stats.isFile() && `${stats.nlink} ${readFileSync(join(folder, file), "latin1")}`];
    }),
  );
}
