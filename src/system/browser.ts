import { spawn } from "node:child_process";
import { commandFor } from "./programs.ts";

export function openBrowser(url: string): void {
  const openers: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: commandFor("explorer")[0] };
  spawn(process.env.BROWSER || (openers[process.platform] ?? "xdg-open"), [url], { stdio: "ignore", detached: true })
    // The link has been printed, which is all that a machine without a browser needs.
    .on("error", () => {})
    .unref();
}
