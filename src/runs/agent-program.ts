import { isAbsolute } from "node:path";
import { BusError } from "../errors.ts";
import { behindShim, isBatchFile, isFile, locate } from "../system/programs.ts";
import { missingInterpreter } from "../system/scripts.ts";
import { configPath } from "../system/user-folders.ts";
import { quote } from "../text.ts";
import { vendorFolders } from "../vendors/table.ts";
import { type Descriptor, envPrefix } from "./descriptors.ts";

/** The agent's executable is nowhere on this machine. */
export class NotInstalled extends BusError {}

/** The program, and the script if there is one, that start an agent with no shell in between. */
export function resolveProgram(descriptor: Descriptor): string[] {
  const { executable, interpreter } = descriptor.command;
  const find = (name: string, what: string, isScript = false): string => {
    const path = isScript && isAbsolute(name) && isFile(name) ? name : locate(name, vendorFolders("install"));
    if (path) return path;
    const setting = `agents.overrides.${descriptor.id}.command`;
    const problem = (cure: string): string => `The ${what} ${quote(name)} ${cure} in ${configPath()}.`;
    if (isAbsolute(name) && isFile(name))
      throw new BusError(
        "agent_unavailable",
        problem(`is not executable. Use chmod +x, or set ${setting}.interpreter`),
      );
    if (what === "interpreter")
      throw new BusError("agent_unavailable", problem(`was not found. Install it, or set ${setting}.interpreter`));
    throw new NotInstalled(
      "agent_unavailable",
      problem(`was not found. Install it, or set ${envPrefix(descriptor)}_PATH or ${setting}.executable`),
    );
  };
  const path = find(executable, "executable", interpreter !== undefined);
  if (interpreter) return [find(interpreter, "interpreter"), path];
  const missing = missingInterpreter(path);
  if (missing) {
    const cure = missing.endsWith("\r") ? "Save it with Unix line ends" : "Install that, or reinstall the agent";
    const problem = `${path} is a script for ${JSON.stringify(missing)}, an interpreter that was not found.`;
    throw new BusError("agent_unavailable", `${problem} ${cure}.`);
  }
  if (!isBatchFile(path)) return [path];
  const script = behindShim(path);
  if (!script) {
    const cure = `Set the executable of ${descriptor.id} to the program that it starts, in ${configPath()}.`;
    throw new BusError(
      "agent_unavailable",
      `${path} is a batch file, which would pass prompts through a shell. ${cure}`,
    );
  }
  return /\.exe$/i.test(script) ? [script] : [find("node", "interpreter"), script];
}
