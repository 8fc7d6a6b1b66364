import { IS_WINDOWS } from "./platform.ts";

/** One word of a POSIX shell's command line. */
export function shellWord(word: string): string {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command as a POSIX shell takes it. On Windows such a shell wants forward slashes. */
export function shellCommand(words: readonly string[]): string {
  return words.map((word) => shellWord(IS_WINDOWS ? word.replaceAll("\\", "/") : word)).join(" ");
}

/**
 * A command that a POSIX shell and PowerShell read alike. PowerShell takes a word that begins with a quote for text,
 * not for a program, so the quotes of a path open after its root: `C:/'Program Files/x.exe'`.
 */
export function commandInAnyShell(words: readonly string[]): string {
  const quoted = (word: string): string => {
    if (/^[\w+=:./-]+$/.test(word)) return word;
    const [, root = "", rest = ""] = /^((?:[A-Za-z]:)?\/+)?(.*)$/s.exec(word) ?? [];
    // PowerShell ends a quote at a curly apostrophe too.
    return `${root}'${rest.replace(/['\u2018-\u201b]+/g, `'"$&"'`)}'`;
  };
  return words.map((word) => quoted(IS_WINDOWS ? word.replaceAll("\\", "/") : word)).join(" ");
}
