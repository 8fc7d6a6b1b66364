// What differs between operating systems, as plain facts. Other code asks these, never `process.platform`.

export const IS_WINDOWS = process.platform === "win32";
export const IS_MACOS = process.platform === "darwin";
export const IS_LINUX = process.platform === "linux";

export const WINDOWS_FOLDER = process.env.SystemRoot ?? "C:\\Windows";
/** The one that every Windows has. A desktop app's PATH may lack its folder. */
export const POWERSHELL = `${WINDOWS_FOLDER}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;

export const NULL_DEVICE = IS_WINDOWS ? "\\\\.\\nul" : "/dev/null";

/** Two paths that differ only in letter case name one file. */
export const IGNORES_CASE = IS_MACOS || IS_WINDOWS;

/** Files have an owner's id and permission bits. */
export const HAS_FILE_MODES = !IS_WINDOWS;

/** A child can lead a group of its own. On Windows a child that is not detached has no window, and dies with its parent. */
export const HAS_PROCESS_GROUPS = !IS_WINDOWS;

/** `..` after a symlink leads above the link's target. Windows drops it as text. */
export const FOLLOWS_LINKS_BEFORE_DOTS = !IS_WINDOWS;

/** Windows cannot rename a folder, such as a group's, while one inside it is watched. So it is watched from above. */
export const WATCHES_FROM_ABOVE = IS_WINDOWS;

/**
 * On macOS all watches of a process share one stream of events. It starts a moment after it is asked for,
 * starts again whenever a watch is added or dropped, and in a sandbox never starts and reports no error.
 */
export const WATCH_STARTS_LATE = IS_MACOS;

/** Listing the processes takes about a second on Windows. */
export const LISTS_PROCESSES_SLOWLY = IS_WINDOWS;
