// Codex greets an MCP server in the same way from its terminal, its daemon and `codex exec`. Only its arguments differ.

const TAKES_VALUE =
  /^(-[acimpsC]|--(config|model|profile|sandbox|cd|image|enable|disable|add-dir|ask-for-approval|local-provider))$/;

/** The first argument that is neither an option nor an option's value. */
export function subcommand(hostArguments: readonly string[]): string | undefined {
  return hostArguments.find((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(hostArguments[at - 1] ?? ""));
}
