import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { COMMAND, environment, scratch } from "./bus.ts";

let folder = "";

/** A PATH on which `agent-bus` is the program under test, for shell scripts. */
export function pathWithProgram() {
  if (!folder) {
    folder = scratch();
    const words = COMMAND.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    writeFileSync(join(folder, "agent-bus"), `#!/bin/sh\nexec ${words.join(" ")} "$@"\n`, { mode: 0o755 });
  }
  return folder + delimiter + environment().PATH;
}
