/** The start of a plugin, for hosts whose hooks are JavaScript: `hook(input)` gives the reply of our hook command. */
export function pluginPrelude(command: readonly string[]): string {
  return `// Written by agent-bus setup, which replaces any change. Remove it with: agent-bus setup --remove
import { execFile } from "node:child_process";

const [program, ...args] = ${JSON.stringify(command)};

// Whatever goes wrong, the host goes on as if there were no mail.
const hook = (input, options = { timeout: 10000 }) =>
  new Promise((resolve) => {
    const child = execFile(program, args, { ...options, windowsHide: true }, (_error, stdout) => resolve(stdout));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  })
    .then((stdout) => JSON.parse(stdout))
    .then((reply) => ({ ...reply, ...reply.hookSpecificOutput }))
    .catch(() => ({}));
`;
}
