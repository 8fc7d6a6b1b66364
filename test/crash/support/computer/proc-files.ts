// What /proc shows of a Computer's processes.
import { systemError } from "../memory-disk.ts";

export function readProcFile(reader, path) {
  const { processes, boots } = reader.computer;
  if (path.endsWith("/boot_id")) return `boot-${boots}`;
  const [, , which, ...rest] = path.split("/");
  const process = which === "self" ? reader : processes.get(Number(which));
  if (!process) throw systemError("ENOENT", path);
  const { pid, argv, env, parent, group } = process;
  switch (rest.at(-1)) {
    case "stat":
      // Pids only rise here, so one also serves as the start time.
      return `${pid} (${argv[0].split("/").at(-1)}) S ${parent?.isAlive ? parent.pid : 1} ${group} ${group}${" 0".repeat(15)} ${pid}`;
    case "pid":
      return "pid:[1]";
    case "exe":
      return argv[0];
    case "cmdline":
      return argv.map((word) => `${word}\0`).join("");
    case "environ":
      return Object.entries(env)
        .map(([name, value]) => `${name}=${value}\0`)
        .join("");
    case "0":
      return `pipe:[${pid}]`;
    default:
      throw systemError("ENOENT", path);
  }
}
