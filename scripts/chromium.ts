/** The browser that the panel is tested and timed in. */
export function findChromium(): string | undefined {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  return names.map((name) => Bun.which(name)).find(Boolean) ?? undefined;
}
