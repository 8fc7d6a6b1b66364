import type { Candidate } from "./candidates.ts";

/** Each script hands the line up to the cursor to `completion SHELL --line`, and offers files when nothing comes back. */
interface Shell {
  readonly script: string;
  /** One piece of a word: quoted text, an escaped character or a plain one. A quote may still be open. */
  readonly piece: RegExp;
  /** A candidate as the script expects it. `quoted` when the word at the cursor began with a quote. */
  format(candidate: Candidate, quoted: boolean): string;
}

const POSIX_PIECE = /'([^']*)'?|"([^"]*)"?|\\(.?)|(\S)/gs;

const BASH = `_agent_bus() {
  local line=\${COMP_LINE:0:COMP_POINT} candidate
  # Bash replaces only what follows the last = or @ of a word.
  local typed=\${line##*[ \\'\\"]}
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("\${candidate#"\${typed%"$2"}"}")
  done < <(command agent-bus completion bash --line "$line" 2>/dev/null)
}
complete -o default -F _agent_bus agent-bus`;

const ZSH = `#compdef agent-bus
_agent-bus() {
  local -a candidates
  candidates=(\${(f)"$(command agent-bus completion zsh --line "\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  if (( $#candidates )); then _describe agent-bus candidates; else _files; fi
}
if [[ $funcstack[1] == _agent-bus ]]; then _agent-bus "$@"; else compdef _agent-bus agent-bus; fi`;

const FISH = `function __agent_bus
    set -l candidates (command agent-bus completion fish --line (commandline -cp | string collect) 2>/dev/null)
    if set -q candidates[1]
        printf '%s\\n' $candidates
    else
        __fish_complete_path (commandline -ct)
    end
end
complete -c agent-bus -f -a '(__agent_bus)'`;

const POWERSHELL = `Register-ArgumentCompleter -Native -CommandName agent-bus -ScriptBlock {
  param($word, $command, $cursor)
  $length = $cursor - $command.Extent.StartOffset
  # Windows PowerShell garbles double quotes on their way to a program.
  $line = $command.Extent.Text.PadRight($length).Substring(0, $length).Replace('"', "'")
  $encoding = [Console]::OutputEncoding
  [Console]::OutputEncoding = [Text.UTF8Encoding]::new()
  try { $candidates = agent-bus completion powershell --line $line 2>$null } finally { [Console]::OutputEncoding = $encoding }
  foreach ($candidate in $candidates) {
    $text, $about = $candidate -split "\`t"
    [Management.Automation.CompletionResult]::new($text, $text, 'ParameterValue', $about)
  }
}`;

export const SHELLS: Readonly<Record<string, Shell>> = {
  bash: {
    script: BASH,
    piece: POSIX_PIECE,
    // Bash inserts a candidate as it is, and a bare # would start a comment.
    format: ({ word }, quoted) => (quoted ? word : word.replace(/^#/, "\\#")),
  },
  zsh: { script: ZSH, piece: POSIX_PIECE, format: ({ word, about }) => (about ? `${word}:${about}` : word) },
  fish: { script: FISH, piece: POSIX_PIECE, format: ({ word, about = "" }) => `${word}\t${about}` },
  powershell: {
    script: POWERSHELL,
    piece: /'([^']*)'?|"([^"]*)"?|`(.?)|(\S)/gs,
    format: ({ word, about }) => `${/^#|,/.test(word) ? `'${word}'` : word}\t${about || word}`,
  },
};

/** The words of a command line as the program would get them. The last is the one at the cursor, and may be empty. */
export function splitLine(line: string, { piece }: Shell): { words: string[]; quoted: boolean } {
  const words: string[] = [];
  let [end, quoted] = [-1, false];
  for (const { 0: whole, 1: single, 2: double, 3: escaped, 4: plain, index } of line.matchAll(piece)) {
    if (index > end) {
      words.push("");
      quoted = (single ?? double) !== undefined;
    }
    words[words.length - 1] += single ?? double ?? escaped ?? plain ?? "";
    end = index + whole.length;
  }
  return end < line.length ? { words: [...words, ""], quoted: false } : { words, quoted };
}
