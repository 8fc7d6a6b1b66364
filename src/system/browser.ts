import { spawn } from "node:child_process";
import { IS_MACOS, IS_WINDOWS } from "./platform.ts";
import { commandFor } from "./programs.ts";

export function openBrowser(url: string): void {
  const opener = IS_WINDOWS ? commandFor("explorer")[0] : IS_MACOS ? "open" : "xdg-open";
  spawn(process.env.BROWSER || opener, [url], { stdio: "ignore", detached: true })
    // The link has been printed, which is all that a machine without a browser needs.
    .on("error", () => {})
    .unref();
}
