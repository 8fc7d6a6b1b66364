import { IS_MACOS, IS_WINDOWS, POWERSHELL } from "./platform.ts";
import { locate } from "./programs.ts";

/** By these a program finds the desktop on Linux. A host that filters its servers' environment must pass them on. */
export const DESKTOP_VARIABLES = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"];

const APPLE_SCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

// Windows shows a toast only for a program that is registered, which PowerShell is.
const POWERSHELL_SCRIPT = [
  "$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$toast = $toasts::GetTemplateContent('ToastText02')",
  "$lines = $toast.GetElementsByTagName('text')",
  "$lines.Item(0).InnerText = $env:NOTICE_TITLE",
  "$lines.Item(1).InnerText = $env:NOTICE_TEXT",
  "$toasts::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($toast))",
].join("; ");

export function hasDesktopNotifier(): boolean {
  return IS_MACOS || IS_WINDOWS || locate("notify-send") !== undefined;
}

/** Over ssh or from cron a notice may still get through, but it is no fault if it does not. */
export function expectsDesktop(): boolean {
  // systemd sets the other two variables for every login.
  return IS_MACOS || IS_WINDOWS || !!(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** The program that shows a notice on this system. The texts reach it as arguments or variables, never inside a script. */
export function desktopNotice(title: string, text: string): { command: string[]; env?: Record<string, string> } {
  if (IS_MACOS)
    return { command: ["/usr/bin/osascript", ...APPLE_SCRIPT.flatMap((line) => ["-e", line]), "--", title, text] };
  if (IS_WINDOWS)
    return {
      command: [POWERSHELL, "-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT],
      env: { NOTICE_TITLE: title, NOTICE_TEXT: text },
    };
  // notify-send reads backslashes in the body as escapes, and the desktop reads it as markup.
  const body = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
  return { command: [locate("notify-send") ?? "notify-send", "--app-name=agent-bus", "--", title, body] };
}
