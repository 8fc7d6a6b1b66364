export interface Target {
  /** As in the release's file names, and as the install scripts work it out. */
  readonly name: string;
  /** The npm package that holds Bun for this system. */
  readonly runtime: string;
}

export const TARGETS: readonly Target[] = [
  { name: "linux-x64", runtime: "@oven/bun-linux-x64" },
  { name: "linux-arm64", runtime: "@oven/bun-linux-aarch64" },
  { name: "linux-x64-musl", runtime: "@oven/bun-linux-x64-musl" },
  { name: "linux-arm64-musl", runtime: "@oven/bun-linux-aarch64-musl" },
  { name: "darwin-x64", runtime: "@oven/bun-darwin-x64" },
  { name: "darwin-arm64", runtime: "@oven/bun-darwin-aarch64" },
  { name: "windows-x64", runtime: "@oven/bun-windows-x64" },
];

export function isWindows({ name }: Target): boolean {
  return name.startsWith("windows");
}

export function isMacos({ name }: Target): boolean {
  return name.startsWith("darwin");
}

export function executableName(stem: string, target: Target): string {
  return isWindows(target) ? `${stem}.exe` : stem;
}

export function isThisSystem({ name }: Target): boolean {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const musl = process.platform === "linux" && !header.glibcVersionRuntime;
  return name === `${process.platform.replace("win32", "windows")}-${process.arch}${musl ? "-musl" : ""}`;
}
