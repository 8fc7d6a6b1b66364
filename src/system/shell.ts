import { IS_WINDOWS } from "./platform.ts";

/** One word of a POSIX shell's command line. */
export function shellWord(word: string): string {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command as a POSIX shell takes it. On Windows such a shell wants forward slashes. */
export function shellCommand(words: readonly string[]): string {
  return words.map((word) => shellWord(IS_WINDOWS ? word.replaceAll("\\", "/") : word)).join(" ");
}
