import { systemCode } from "../errors.ts";
import { sleepSync } from "../sleep.ts";

const WINDOWS_TRIES = 100;
const IN_USE = ["EPERM", "EACCES", "EBUSY"];

/**
 * Windows refuses a call for as long as a reader or a virus scanner has the file open,
 * and keeps the name of a removed file until its last reader has closed it.
 */
export function patiently<T>(call: () => T): T {
  for (let tries = process.platform === "win32" ? WINDOWS_TRIES : 0; tries > 0; tries--) {
    try {
      return call();
    } catch (error) {
      if (!IN_USE.includes(systemCode(error) ?? "")) throw error;
      sleepSync(10);
    }
  }
  return call();
}
